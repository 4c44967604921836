# The automatic mirrors of a source that was deleted while Reflector was not looking.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: reflector-secrets
spec:
  mode: Audit
  dependents:
    kinds: [Secret]
    # A mirror made by hand is its maker's. One that vcluster or Karmada copied has its source in another cluster.
    where: |-
      object.metadata.annotations[?'reflector.v1.k8s.emberstack.com/auto-reflects'].orValue('').lowerAscii() == 'true' &&
      !('vcluster.loft.sh/managed-by' in object.metadata.labels) && !('karmada.io/managed' in object.metadata.labels)
  owners:
    - kind: Secret
      name: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^[^/]+/([^/]+)$' }
      namespace: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^([^/]+)/' }
---
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: reflector-configmaps
spec:
  mode: Audit
  dependents:
    kinds: [ConfigMap]
    # A mirror made by hand is its maker's. One that vcluster or Karmada copied has its source in another cluster.
    where: |-
      object.metadata.annotations[?'reflector.v1.k8s.emberstack.com/auto-reflects'].orValue('').lowerAscii() == 'true' &&
      !('vcluster.loft.sh/managed-by' in object.metadata.labels) && !('karmada.io/managed' in object.metadata.labels)
  owners:
    - kind: ConfigMap
      name: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^[^/]+/([^/]+)$' }
      namespace: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^([^/]+)/' }
