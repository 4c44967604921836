apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [juju-ingress]
cases:
  - name: a removed application takes its own objects, and not those of a longer name
    objects:
      - &app
        apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: ingress
          namespace: model
          labels: &juju { app.kubernetes.io/managed-by: juju }
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: ingress-extra-cool
          namespace: model
          labels: *juju
      - apiVersion: v1
        kind: Service
        metadata:
          name: a
          namespace: model
          labels: &by { app.juju.is/created-by: ingress }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: a
          namespace: model
          labels: *by
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: a
          labels: *by
      - apiVersion: v1
        kind: Service
        metadata:
          name: cool
          namespace: model
          labels: { app.juju.is/created-by: ingress-extra-cool }
    steps:
      - patch:
          StatefulSet/model/ingress:
            spec: { replicas: 0 }
        expect: { Service/model/a: Owned }
      - delete: StatefulSet/model/ingress
        expect:
          {
            Service/model/a: Orphan/OwnerDeleted,
            Secret/model/a: Orphan/OwnerDeleted,
            ClusterRole/a: Orphan/OwnerDeleted,
            Service/model/cool: Owned,
          }

  - name: what is not in gleaner.dev/wants goes
    objects:
      - *app
      - apiVersion: v1
        kind: Service
        metadata:
          name: old
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Service
        metadata:
          name: new
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Service
        metadata:
          name: ingress
          namespace: model
          labels: *by
      - apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: old
          namespace: model
          labels: *by
      - apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: new
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Endpoints
        metadata:
          name: old
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Endpoints
        metadata:
          name: new
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: other
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Secret
        metadata:
          name: other
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Secret
        metadata:
          name: ingress-cert-tls-secret-old
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Secret
        metadata:
          name: ingress-cert-tls-secret-new
          namespace: model
          labels: *by
      - apiVersion: discovery.k8s.io/v1
        kind: EndpointSlice
        metadata:
          name: old
          namespace: model
          labels: *by
      - apiVersion: discovery.k8s.io/v1
        kind: EndpointSlice
        metadata:
          name: new-x
          namespace: model
          labels: { app.juju.is/created-by: ingress, kubernetes.io/service-name: new }
    steps:
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: 'Service/new, Ingress/new' }
        expect:
          {
            Service/model/old: Orphan/Unwanted,
            Ingress/model/old: Orphan/Unwanted,
            Endpoints/model/old: Orphan/Unwanted,
            EndpointSlice/model/old: Orphan/Unwanted,
            Service/model/new: Owned,
            Service/model/ingress: Owned,
            Ingress/model/new: Owned,
            Endpoints/model/new: Owned,
            EndpointSlice/model/new-x: Owned,
            ConfigMap/model/other: Owned,
            Secret/model/ingress-cert-tls-secret-old: Owned,
          }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: 'service/new,Secret/ingress-cert-tls-secret-new,' }
        expect:
          {
            Secret/model/ingress-cert-tls-secret-old: Orphan/Unwanted,
            Ingress/model/new: Orphan/Unwanted,
            Service/model/new: Owned,
            Secret/model/other: Owned,
            Secret/model/ingress-cert-tls-secret-new: Owned,
          }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: none }
        expect: { Service/model/new: Orphan/Unwanted }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: '' }
        expect: { Service/model/old: Owned }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: ' , ' }
        expect: { Service/model/old: Owned }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: new }
        expect: { Service/model/old: Owned }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: Service/new Ingress/new }
        expect: { Service/model/old: Owned }
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: 'Service/, Ingress/' }
        expect: { Service/model/old: Owned }

  - name: namesakes in two models are told apart
    objects:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: model
          labels: { model.juju.is/name: model }
      - *app
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: ingress
          namespace: second
          labels: *juju
      - apiVersion: v1
        kind: Service
        metadata:
          name: a
          namespace: model
          labels: *by
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: a
          labels: { app.juju.is/created-by: ingress, model.juju.is/name: model }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: unsaid
          labels: *by
    steps:
      - delete: StatefulSet/model/ingress
        expect: { Service/model/a: Orphan/OwnerDeleted, ClusterRole/a: Orphan/OwnerDeleted, ClusterRole/unsaid: Owned }

  - name: objects in another namespace find their application
    objects:
      - *app
      - apiVersion: v1
        kind: Service
        metadata:
          name: a
          namespace: web
          labels: *by
      - apiVersion: v1
        kind: Service
        metadata:
          name: b
          namespace: web
          labels: { nginx-ingress-integrator.charm.juju.is/managed-by: ingress }
      - apiVersion: v1
        kind: Service
        metadata:
          name: old
          namespace: web
          labels: { nginx-ingress-integrator.charm.juju.is/managed-by: ingress }
    steps:
      - patch:
          StatefulSet/model/ingress:
            metadata:
              annotations: { gleaner.dev/wants: 'Service/a, Service/b' }
        expect: { Service/web/a: Owned, Service/web/b: Owned, Service/web/old: Orphan/Unwanted }
      - delete: StatefulSet/model/ingress
        expect: { Service/web/a: Orphan/OwnerDeleted, Service/web/b: Orphan/OwnerDeleted }

  - name: other workloads keep their objects, and Kubernetes' Endpoints are its own affair
    objects:
      - apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ingress
          namespace: model
          labels: *juju
      - apiVersion: v1
        kind: Service
        metadata:
          name: a
          namespace: model
          labels: *by
      - apiVersion: v1
        kind: Endpoints
        metadata:
          name: a
          namespace: model
          labels: { app.juju.is/created-by: ingress, endpoints.kubernetes.io/managed-by: endpoint-controller }
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: legacy
          namespace: model
          labels: { juju-app: legacy }
      - apiVersion: v1
        kind: Service
        metadata:
          name: b
          namespace: model
          labels: { app.juju.is/created-by: legacy }
    steps:
      - expect: { Service/model/a: Kept/InUse, Service/model/b: Kept/InUse, Endpoints/model/a: None }
