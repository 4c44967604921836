# What a Helm release left. A release is the set of its revisions, whose manifests say what it made.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: helm
spec:
  mode: Audit
  # include helm-dependents.yaml
  owners:
    - kind: Secret
      # include helm-link.yaml
    # Flux installs the release again for as long as this exists.
    - kind: HelmRelease.helm.toolkit.fluxcd.io
      backup: true
      name: { label: helm.toolkit.fluxcd.io/name }
      namespace: { label: helm.toolkit.fluxcd.io/namespace }
  keepIfListedBy:
    - { kind: ConfigMap, inventory: { helm: true } }
    # include listed-by-argocd.yaml
    # include listed-by-flux.yaml
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# The same for HELM_DRIVER=configmap.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: helm-configmaps
spec:
  mode: Audit
  # include helm-dependents.yaml
  owners:
    - kind: ConfigMap
      # include helm-link.yaml
  # Most releases have no ConfigMaps. The policy above reports the strays.
  strays: Ignore
  keepIfListedBy:
    - { kind: Secret, inventory: { helm: true } }
    # include listed-by-argocd.yaml
    # include listed-by-flux.yaml
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# Helm neither marks a hook with its release nor removes it on uninstall. Only the revisions say whose it is.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: helm-hooks
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    where: |-
      'helm.sh/hook' in object.metadata.annotations &&
      !('meta.helm.sh/release-namespace' in object.metadata.annotations) &&
      !('argocd.argoproj.io/tracking-id' in object.metadata.annotations) &&
      # include not-a-copy.cel
    selector:
      matchExpressions:
        - { key: kustomize.toolkit.fluxcd.io/name, operator: DoesNotExist }
        # include not-a-copy.yaml
  # include helm-managers.yaml
  owners:
    - { kind: Secret, labels: { owner: helm }, inventory: { helm: true } }
    - { kind: ConfigMap, labels: { owner: helm }, inventory: { helm: true } }
  strays: Ask
  keepIfListedBy:
    # include listed-by-argocd.yaml
    # include listed-by-flux.yaml
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
