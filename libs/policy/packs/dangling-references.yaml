# Kubernetes never collects a cluster-scoped object whose ownerReference names a namespaced owner.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: dangling-references-rbac
spec:
  mode: Audit
  dependents:
    kinds: [ClusterRole.rbac.authorization.k8s.io, ClusterRoleBinding.rbac.authorization.k8s.io]
    where: object.metadata.?ownerReferences.orValue([]).exists(r, r.kind == 'ServiceAccount' && r.apiVersion == 'v1')
  owners:
    # The first such reference. Any other that is not proven dead keeps the object, as under every policy.
    - kind: ServiceAccount
      name:
        expr: "object.metadata.ownerReferences.filter(r, r.kind == 'ServiceAccount' && r.apiVersion == 'v1')[0].name"
      uid:
        expr: "object.metadata.ownerReferences.filter(r, r.kind == 'ServiceAccount' && r.apiVersion == 'v1')[0].uid"
---
# A webhook whose Service went with its Namespace can refuse every request that it matches.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: dangling-references-webhooks
spec:
  mode: Audit
  dependents:
    kinds:
      - ValidatingWebhookConfiguration.admissionregistration.k8s.io
      - MutatingWebhookConfiguration.admissionregistration.k8s.io
    # A webhook with a URL may still answer.
    where: object.?webhooks.orValue([]).all(hook, hook.?clientConfig.?service.?namespace.hasValue())
  owners:
    - kind: Namespace
      name:
        expr: object.?webhooks.orValue([]).map(hook, hook.clientConfig.service.namespace)
