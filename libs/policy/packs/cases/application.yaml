apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [application]
cases:
  - name: components are adopted, shared, and go with the last Application
    objects:
      - apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: early
          namespace: a
          labels: &blog { app: blog }
      - apiVersion: v1
        kind: Service
        metadata:
          name: database
          namespace: a
          labels: { app: blog, tier: data }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: precious
          namespace: a
          labels: *blog
          annotations: { garbageCollect: 'false' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: unlisted
          namespace: a
          labels: *blog
      - apiVersion: v1
        kind: Service
        metadata:
          name: elsewhere
          namespace: b
          labels: *blog
      - apiVersion: serving.knative.dev/v1
        kind: Service
        metadata:
          name: namesake
          namespace: a
          labels: *blog
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
          namespace: a
          labels: *blog
    steps:
      - expect: { Deployment/a/early: None }
      - create:
          - apiVersion: app.k8s.io/v1
            kind: Application
            metadata: { name: blog, namespace: a }
            spec:
              selector:
                matchLabels: *blog
              componentKinds: &kinds
                - { group: v1, kind: Service }
                - { group: '', kind: Secret }
                - { group: apps/v1, kind: Deployment }
                - { kind: PersistentVolumeClaim }
          - apiVersion: app.k8s.io/v1
            kind: Application
            metadata: { name: reports, namespace: a }
            spec:
              selector:
                matchExpressions:
                  - key: tier
                    operator: In
                    values: [data]
              componentKinds: *kinds
        expect: { Service/a/database: Owned/Shared, Deployment/a/early: Owned/OwnerAlive }
      - delete: Application/a/blog
        expect:
          {
            Deployment/a/early: Orphan/OwnerDeleted,
            Service/a/database: Owned/OwnerAlive,
            Secret/a/precious: Kept/Protected,
            ConfigMap/a/unlisted: None,
            Service/b/elsewhere: None,
            Service.serving.knative.dev/a/namesake: None,
          }
        needs:
          pvc/a/data: [DataLoss]
      - delete: Application/a/reports
        expect: { Service/a/database: Orphan/OwnerDeleted }

  - name: a changed selector releases and adopts
    objects:
      - apiVersion: app.k8s.io/v1
        kind: Application
        metadata: { name: blog, namespace: a }
        spec:
          selector:
            matchLabels: { app: old }
          componentKinds: *kinds
      - apiVersion: v1
        kind: Service
        metadata:
          name: old
          namespace: a
          labels: { app: old }
      - apiVersion: v1
        kind: Service
        metadata:
          name: new
          namespace: a
          labels: { app: new }
    steps:
      - patch:
          Application/a/blog:
            spec:
              selector:
                matchLabels: { app: new }
        expect: { Service/a/old: None, Service/a/new: Owned }
      - delete: Application/a/blog
        expect: { Service/a/old: None, Service/a/new: Orphan/OwnerDeleted }

  - name: an empty or missing selector picks nothing
    objects:
      - apiVersion: app.k8s.io/v1
        kind: Application
        metadata: { name: empty, namespace: a }
        spec:
          selector: {}
          componentKinds: *kinds
      - apiVersion: app.k8s.io/v1
        kind: Application
        metadata: { name: no-labels, namespace: a }
        spec:
          selector:
            matchLabels: {}
          componentKinds: *kinds
      - apiVersion: app.k8s.io/v1
        kind: Application
        metadata: { name: no-selector, namespace: a }
        spec:
          componentKinds: *kinds
      - apiVersion: app.k8s.io/v1
        kind: Application
        metadata: { name: bare, namespace: a }
      - apiVersion: v1
        kind: Service
        metadata:
          name: any
          namespace: a
          labels: *blog
    steps:
      - expect: { Service/a/any: None }
