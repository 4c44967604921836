# What the Operator Lifecycle Manager (v0) ties to an owner by labels, where an ownerReference cannot reach.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: olm
spec:
  mode: Audit
  dependents:
    # Only what OLM removes itself. Other kinds can keep an old version's label through an upgrade.
    kinds:
      - ClusterRole.rbac.authorization.k8s.io
      - ClusterRoleBinding.rbac.authorization.k8s.io
      - Role.rbac.authorization.k8s.io
      - RoleBinding.rbac.authorization.k8s.io
      - ValidatingWebhookConfiguration.admissionregistration.k8s.io
      - MutatingWebhookConfiguration.admissionregistration.k8s.io
      - APIService.apiregistration.k8s.io
    selector:
      matchExpressions:
        - { key: olm.owner, operator: Exists }
        - { key: olm.owner.kind, operator: Exists }
        - { key: olm.owner.namespace, operator: Exists }
        # include not-a-copy.yaml
  # include made-by-hand.yaml
  owners:
    - kind: ClusterServiceVersion.operators.coreos.com
      name:
        expr: "object.metadata.labels['olm.owner.kind'] == 'ClusterServiceVersion' ? object.metadata.labels['olm.owner'] : ''"
      namespace: { label: olm.owner.namespace }
    - kind: OperatorGroup.operators.coreos.com
      backup: true
      name:
        expr: "object.metadata.labels['olm.owner.kind'] == 'OperatorGroup' ? object.metadata.labels['olm.owner'] : ''"
      namespace: { label: olm.owner.namespace }
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# The copies of a ClusterServiceVersion in the namespaces that its operator serves.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: olm-copies
spec:
  mode: Audit
  dependents:
    kinds: [ClusterServiceVersion.operators.coreos.com]
    selector:
      matchExpressions:
        - { key: olm.copiedFrom, operator: Exists }
  owners:
    - kind: ClusterServiceVersion.operators.coreos.com
      name: { expr: object.metadata.name }
      namespace: { label: olm.copiedFrom }
