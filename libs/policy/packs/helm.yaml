# What a vanished Helm release left. A release is the set of its revisions: it lives while any of them does.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: helm
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    selector:
      matchLabels: { app.kubernetes.io/managed-by: Helm }
      matchExpressions:
        # These tools copy an object's marks to one that its owner never made.
        - { key: crossplane.io/claim-name, operator: DoesNotExist }
        - { key: vcluster.loft.sh/managed-by, operator: DoesNotExist }
        - { key: karmada.io/managed, operator: DoesNotExist }
        - { key: reconcile.external-secrets.io/managed, operator: DoesNotExist }
        - { key: generate.kyverno.io/policy-name, operator: DoesNotExist }
        # Helm's marks stay on an object that another tool has taken over.
        - { key: kustomize.toolkit.fluxcd.io/name, operator: DoesNotExist }
        - { key: argocd.argoproj.io/instance, operator: DoesNotExist }
        - { key: olm.operatorframework.io/owner-kind, operator: DoesNotExist }
    # A controller's children, such as ReplicaSets, have copies of the marks too.
    where: |-
      'meta.helm.sh/release-namespace' in object.metadata.annotations &&
      !('argocd.argoproj.io/tracking-id' in object.metadata.annotations) &&
      !object.metadata.?ownerReferences.orValue([]).exists(ref, ref.?controller.orValue(false)) &&
      !('replicator.v1.mittwald.de/replicated-at' in object.metadata.annotations) &&
      !('reconcile.external-secrets.io/data-hash' in object.metadata.annotations)
  owners:
    - kind: Secret
      labels: { owner: helm, name: { annotation: meta.helm.sh/release-name } }
      # Flux may store a release in another namespace than the one it is installed in.
      namespace:
        expr: >-
          'helm.toolkit.fluxcd.io/name' in object.metadata.labels
            ? '' : object.metadata.annotations[?'meta.helm.sh/release-namespace'].orValue('')
    # Flux installs the release again for as long as this exists.
    - kind: HelmRelease.helm.toolkit.fluxcd.io
      name: { label: helm.toolkit.fluxcd.io/name }
      namespace: { label: helm.toolkit.fluxcd.io/namespace }
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# The same for HELM_DRIVER=configmap. A release that lives here keeps its objects from the policy above.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: helm-configmaps
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    selector:
      matchLabels: { app.kubernetes.io/managed-by: Helm }
      matchExpressions:
        # These tools copy an object's marks to one that its owner never made.
        - { key: crossplane.io/claim-name, operator: DoesNotExist }
        - { key: vcluster.loft.sh/managed-by, operator: DoesNotExist }
        - { key: karmada.io/managed, operator: DoesNotExist }
        - { key: reconcile.external-secrets.io/managed, operator: DoesNotExist }
        - { key: generate.kyverno.io/policy-name, operator: DoesNotExist }
        # Helm's marks stay on an object that another tool has taken over.
        - { key: kustomize.toolkit.fluxcd.io/name, operator: DoesNotExist }
        - { key: argocd.argoproj.io/instance, operator: DoesNotExist }
        - { key: olm.operatorframework.io/owner-kind, operator: DoesNotExist }
    # A controller's children, such as ReplicaSets, have copies of the marks too.
    where: |-
      'meta.helm.sh/release-namespace' in object.metadata.annotations &&
      !('argocd.argoproj.io/tracking-id' in object.metadata.annotations) &&
      !object.metadata.?ownerReferences.orValue([]).exists(ref, ref.?controller.orValue(false)) &&
      !('replicator.v1.mittwald.de/replicated-at' in object.metadata.annotations) &&
      !('reconcile.external-secrets.io/data-hash' in object.metadata.annotations)
  owners:
    - kind: ConfigMap
      labels: { owner: helm, name: { annotation: meta.helm.sh/release-name } }
      # Flux may store a release in another namespace than the one it is installed in.
      namespace:
        expr: >-
          'helm.toolkit.fluxcd.io/name' in object.metadata.labels
            ? '' : object.metadata.annotations[?'meta.helm.sh/release-namespace'].orValue('')
  # Most releases have no ConfigMaps. The policy above reports the strays.
  strays: Ignore
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
