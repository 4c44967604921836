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
        # These tools copy an object's marks to one that its owner never made.
        - { key: crossplane.io/claim-name, operator: DoesNotExist }
        - { key: vcluster.loft.sh/managed-by, operator: DoesNotExist }
        - { key: karmada.io/managed, operator: DoesNotExist }
        - { key: reconcile.external-secrets.io/managed, operator: DoesNotExist }
        - { key: generate.kyverno.io/policy-name, operator: DoesNotExist }
    # A controller's children have copies of the labels too.
    where: |-
      !object.metadata.?ownerReferences.orValue([]).exists(ref, ref.?controller.orValue(false)) &&
      !('replicator.v1.mittwald.de/replicated-at' in object.metadata.annotations) &&
      !('reconcile.external-secrets.io/data-hash' in object.metadata.annotations)
  owners:
    - kind: Kustomization.kustomize.toolkit.fluxcd.io
      name: { label: kustomize.toolkit.fluxcd.io/name }
      namespace: { label: kustomize.toolkit.fluxcd.io/namespace }
      # Flux deletes only what is in the inventory, as NAMESPACE_NAME_GROUP_KIND, and nothing while it is suspended.
      retainIf: |-
        owner.?spec.?suspend.orValue(false) ||
        cel.bind(policy, owner.?spec.?deletionPolicy.orValue('MirrorPrune'),
          !(policy in ['Delete', 'WaitForTermination'] || policy == 'MirrorPrune' && owner.?spec.?prune.orValue(false))) ||
        cel.bind(id, [object.metadata.?namespace.orValue(''), object.metadata.name.replace(':', '__'),
            object.apiVersion == 'v1' ? '' : object.apiVersion.split('/')[0], object.kind].join('_'),
          !owner.?status.?inventory.?entries.orValue([]).exists(entry, entry.?id.orValue('') == id))
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
