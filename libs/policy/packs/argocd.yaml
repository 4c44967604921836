# What a deleted Argo CD Application meant to take along. Tracking by label is not followed: charts and operators
# write the same key.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: argocd
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    # The id is APP:GROUP/KIND:NAMESPACE/NAME, and one that names another object is a copy. A cluster-scoped object has
    # some namespace in its id all the same. Karmada's copies keep their names, and their Application is elsewhere.
    where: |-
      'argocd.argoproj.io/tracking-id' in object.metadata.annotations &&
      !('karmada.io/managed' in object.metadata.labels) &&
      cel.bind(id, object.metadata.annotations['argocd.argoproj.io/tracking-id'].split(':', 3),
        size(id) == 3 &&
        id[1] == (object.apiVersion == 'v1' ? '' : object.apiVersion.split('/')[0]) + '/' + object.kind &&
        (has(object.metadata.namespace)
          ? id[2] == object.metadata.namespace + '/' + object.metadata.name
          : id[2].endsWith('/' + object.metadata.name)))
  # Argo CD lists whatever has its id, so only the managers tell a copy made by hand. It applies as argocd-controller,
  # but creates and replaces under the name of its binary.
  ignoreIf: >-
    size(managers(object)) > 0 &&
    !managers(object).exists(name, name in ['argocd-controller', 'argocd-application-controller', 'argocd'])
  owners:
    # APP is NAMESPACE_NAME outside Argo CD's own namespace. That one has no fixed name, so a bare APP is sought in all.
    - kind: Application.argoproj.io
      backup: true
      name: { annotation: argocd.argoproj.io/tracking-id, pattern: '^(?:[^:_]+_)?([^:_]+):' }
      namespace: { annotation: argocd.argoproj.io/tracking-id, pattern: '^([^:_]+)_' }
      # include argocd-inventory.yaml
      # It had no finalizer, or opted out, or is only a namesake outside Argo CD's own namespace.
      retainIf: |-
        !owner.metadata.?finalizers.orValue([]).exists(f, f.startsWith('resources-finalizer.argocd.argoproj.io')) ||
        owner.?spec.?syncPolicy.?syncOptions.orValue([]).exists(o, o.matches('^(Delete|Prune)=(false|confirm)$')) ||
        !object.metadata.annotations['argocd.argoproj.io/tracking-id'].split(':')[0].contains('_') &&
          owner.?status.?controllerNamespace.orValue(owner.metadata.namespace) != owner.metadata.namespace
      askIf:
        # include argocd-invalid.yaml
  keepIfListedBy:
    # include listed-by-helm.yaml
    # include listed-by-flux.yaml
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
