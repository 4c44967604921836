# What a deleted KubeZoo tenant leaves in the upstream cluster. KubeZoo marks a tenant's cluster-scoped objects only
# by putting its six-character id and a dash before their names.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kubezoo
spec:
  mode: Audit
  dependents:
    kinds: ['*', Namespace, CustomResourceDefinition.apiextensions.k8s.io]
    scope: Cluster
    # Kubernetes' own priority classes and flow schemas have the shape of a tenant's names.
    where: >-
      !object.metadata.name.startsWith('system-') &&
      !('apf.kubernetes.io/autoupdate-spec' in object.metadata.annotations)
  owners:
    - kind: Tenant.tenant.kubezoo.io
      backup: true
      name:
        # A CRD has the prefix on its group, and the tenant's quota has the id at its end.
        expr: >-
          object.kind == 'CustomResourceDefinition'
            ? object.metadata.name.substring(object.metadata.name.indexOf('.') + 1)
            : object.kind == 'ClusterResourceQuota' && object.metadata.name.startsWith('kubezoo-tenant-quota-')
              ? (size(object.metadata.name) == 27 ? object.metadata.name.substring(21) + '-' : '')
              : object.metadata.name
        pattern: ^([a-z0-9][a-z0-9-]{5})-
      successor: Purge
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# Volumes are apart, so that the approval which they need does not hold up the rest.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kubezoo-volumes
spec:
  mode: Audit
  dependents:
    kinds: [PersistentVolume]
  owners:
    - kind: Tenant.tenant.kubezoo.io
      backup: true
      name:
        expr: "[object.metadata.name, object.spec.?claimRef.?namespace.orValue('')]"
        pattern: ^([a-z0-9][a-z0-9-]{5})-
      successor: Purge
