# The components of a kubernetes-sigs Application: what its selector and its component kinds pick in its namespace.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: application
spec:
  mode: Audit
  dependents:
    kinds: ['*', PersistentVolumeClaim]
    scope: Namespaced
  owners:
    - kind: Application.app.k8s.io
      backup: true
      # An empty selector would pick everything. As in the controller, the group v1 is the core, and apps/v1 is apps.
      picks: |-
        owner.?spec.?componentKinds.orValue([]).exists(component,
          component.?kind.orValue('') == object.kind &&
          cel.bind(group, component.?group.orValue('').split('/')[0],
            object.apiVersion == 'v1' ? group == '' || group.matches('^v[0-9]') : object.apiVersion.startsWith(group + '/'))) &&
        size(owner.?spec.?selector.?matchLabels.orValue({})) + size(owner.?spec.?selector.?matchExpressions.orValue([])) > 0 &&
        selects(owner.spec.selector, object.metadata.labels) &&
        owner.metadata.uid != object.metadata.uid
