# What a Juju application made. The application has no kind of its own, so its StatefulSet stands for it.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: juju-ingress
spec:
  mode: Audit
  dependents:
    kinds: ['*', Endpoints, EndpointSlice.discovery.k8s.io]
    selector:
      matchExpressions:
        - { key: app.juju.is/created-by, operator: Exists }
        # Kubernetes copies a Service's labels to the Endpoints and slices that it maintains itself.
        - { key: endpoints.kubernetes.io/managed-by, operator: DoesNotExist }
        - key: endpointslice.kubernetes.io/managed-by
          operator: NotIn
          values: [endpointslice-controller.k8s.io, endpointslicemirroring-controller.k8s.io]
  owners:
    - kind: StatefulSet.apps
      name: { label: app.juju.is/created-by }
      labels: { app.kubernetes.io/managed-by: juju }
      # The model that the object names, or else the one that it lies in. With neither, a namesake in any model keeps it.
      namespace:
        expr: |-
          cel.bind(model, object.metadata.labels[?'model.juju.is/name'].orValue(''),
          cel.bind(here, namespaceObject == null ? '' : namespaceObject.metadata.labels[?'model.juju.is/name'].orValue(''),
            here != '' && model in ['', here] ? object.metadata.namespace : model == 'controller' ? '' : model))
      # A list that is empty or malformed asks for nothing to go. Juju's own two Services are always wanted.
      deleteUnless: |-
        cel.bind(wants, owner.metadata.annotations[?'gleaner.dev/wants'].orValue('').lowerAscii(),
        wants == '' || cel.bind(listed, wants.split(',').map(item, item.trim()).filter(item, item != ''),
        cel.bind(name, object.metadata.name, cel.bind(app, owner.metadata.name,
        cel.bind(service, object.kind == 'EndpointSlice'
            ? object.metadata.labels[?'kubernetes.io/service-name'].orValue(name) : name,
          size(listed) == 0 ||
          !(listed == ['none'] || listed.all(item, item.matches('^(service|ingress|secret)/[a-z0-9.-]+$'))) ||
          (object.apiVersion + '/' + object.kind in ['v1/Service', 'v1/Endpoints', 'discovery.k8s.io/v1/EndpointSlice']
            ? 'service/' + service in listed || service in [app, app + '-endpoints']
            : object.kind == 'Ingress' && object.apiVersion.startsWith('networking.k8s.io/')
              ? 'ingress/' + name in listed
              : object.kind != 'Secret' || !name.startsWith(app + '-cert-tls-secret-') ||
                !listed.exists(item, item.startsWith('secret/')) || 'secret/' + name in listed))))))
  # Juju can also run an application as another kind of workload, and once labelled them differently.
  keepIfUsedBy:
    - kind: Deployment.apps
      picks: &application >-
        owner.metadata.name == object.metadata.labels['app.juju.is/created-by'] &&
        ('juju-app' in owner.metadata.labels || owner.metadata.labels[?'app.kubernetes.io/managed-by'].orValue('') == 'juju')
    - { kind: DaemonSet.apps, picks: *application }
    - kind: StatefulSet.apps
      picks: >-
        owner.metadata.labels[?'juju-app'].orValue('') == object.metadata.labels['app.juju.is/created-by'] &&
        owner.metadata.labels[?'app.kubernetes.io/managed-by'].orValue('') != 'juju'
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# What has only the charm's own label, which does not say in which model the application runs.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: juju-ingress-elsewhere
spec:
  mode: Audit
  dependents:
    kinds: [Service, Ingress.networking.k8s.io, Secret, Endpoints, EndpointSlice.discovery.k8s.io]
    selector:
      matchExpressions:
        - { key: nginx-ingress-integrator.charm.juju.is/managed-by, operator: Exists }
        - { key: app.juju.is/created-by, operator: DoesNotExist }
        # Kubernetes copies a Service's labels to the Endpoints and slices that it maintains itself.
        - { key: endpoints.kubernetes.io/managed-by, operator: DoesNotExist }
        - key: endpointslice.kubernetes.io/managed-by
          operator: NotIn
          values: [endpointslice-controller.k8s.io, endpointslicemirroring-controller.k8s.io]
  owners:
    - kind: StatefulSet.apps
      name: { label: nginx-ingress-integrator.charm.juju.is/managed-by }
      labels: { app.kubernetes.io/managed-by: juju }
      namespace: '*'
      # A list that is empty or malformed asks for nothing to go. Juju's own two Services are always wanted.
      deleteUnless: |-
        cel.bind(wants, owner.metadata.annotations[?'gleaner.dev/wants'].orValue('').lowerAscii(),
        wants == '' || cel.bind(listed, wants.split(',').map(item, item.trim()).filter(item, item != ''),
        cel.bind(name, object.metadata.name, cel.bind(app, owner.metadata.name,
        cel.bind(service, object.kind == 'EndpointSlice'
            ? object.metadata.labels[?'kubernetes.io/service-name'].orValue(name) : name,
          size(listed) == 0 ||
          !(listed == ['none'] || listed.all(item, item.matches('^(service|ingress|secret)/[a-z0-9.-]+$'))) ||
          (object.apiVersion + '/' + object.kind in ['v1/Service', 'v1/Endpoints', 'discovery.k8s.io/v1/EndpointSlice']
            ? 'service/' + service in listed || service in [app, app + '-endpoints']
            : object.kind == 'Ingress' && object.apiVersion.startsWith('networking.k8s.io/')
              ? 'ingress/' + name in listed
              : object.kind != 'Secret' || !name.startsWith(app + '-cert-tls-secret-') ||
                !listed.exists(item, item.startsWith('secret/')) || 'secret/' + name in listed))))))
