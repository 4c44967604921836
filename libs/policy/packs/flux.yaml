# What a deleted Flux Kustomization meant to take along. What a HelmRelease installed is for the helm pack.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: flux
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    selector:
      matchExpressions:
        - { key: kustomize.toolkit.fluxcd.io/name, operator: Exists }
        - { key: kustomize.toolkit.fluxcd.io/namespace, operator: Exists }
        # include not-a-copy.yaml
    # A controller's children have copies of the labels too.
    where: |-
      # include not-a-copy.cel
  # What `flux bootstrap` installed counts too, since it is the controller that adds the labels.
  ignoreIf: size(managers(object)) > 0 && !('kustomize-controller' in managers(object))
  owners:
    - kind: Kustomization.kustomize.toolkit.fluxcd.io
      backup: true
      name: { label: kustomize.toolkit.fluxcd.io/name }
      namespace: { label: kustomize.toolkit.fluxcd.io/namespace }
      # include flux-inventory.yaml
      # Flux deletes nothing while it is suspended.
      retainIf: |-
        owner.?spec.?suspend.orValue(false) ||
        cel.bind(policy, owner.?spec.?deletionPolicy.orValue('MirrorPrune'),
          !(policy in ['Delete', 'WaitForTermination'] || policy == 'MirrorPrune' && owner.?spec.?prune.orValue(false)))
  keepIfListedBy:
    # include listed-by-helm.yaml
    # include listed-by-argocd.yaml
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
