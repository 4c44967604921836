# The automatic mirrors of a source that was deleted while Reflector was not looking.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: reflector-secrets
spec:
  mode: Audit
  dependents:
    kinds: [Secret]
    # include reflector-mirrors.yaml
  # include made-by-hand.yaml
  owners:
    - kind: Secret
      backup: true
      # include reflector-sources.yaml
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
    # include reflector-mirrors.yaml
  # include made-by-hand.yaml
  owners:
    - kind: ConfigMap
      backup: true
      # include reflector-sources.yaml
      name: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^[^/]+/([^/]+)$' }
      namespace: { annotation: reflector.v1.k8s.emberstack.com/reflects, pattern: '^([^/]+)/' }
