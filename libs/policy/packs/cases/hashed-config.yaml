apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [hashed-config]
cases:
  - name: a ConfigMap goes with the last ReplicaSet that could roll back to it
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: web-7c9g5h2m4k, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: web-b86dtf4g97, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: settings, namespace: a }
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: web, namespace: a }
        spec: &old
          template:
            spec:
              volumes:
                - configMap: { name: web-7c9g5h2m4k }
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: { name: web-1, namespace: a }
        spec: *old
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: other, namespace: a }
        spec:
          template:
            spec:
              volumes:
                - configMap: { name: settings }
    steps:
      - patch:
          Deployment/a/web:
            spec: &new
              template:
                spec:
                  volumes:
                    - configMap: { name: web-b86dtf4g97 }
        delete: Deployment/a/other
        expect: { ConfigMap/a/web-7c9g5h2m4k: Owned, ConfigMap/a/web-b86dtf4g97: Owned, ConfigMap/a/settings: None }
      - delete: ReplicaSet/a/web-1
        expect: { ConfigMap/a/web-7c9g5h2m4k: Orphan, ConfigMap/a/web-b86dtf4g97: Owned }

  - name: a StatefulSet's old revision keeps it too
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: web-7c9g5h2m4k, namespace: a }
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: { name: web, namespace: a }
        spec: *old
      - apiVersion: apps/v1
        kind: ControllerRevision
        metadata: { name: web-1, namespace: a }
        data:
          spec: *old
      - apiVersion: apps/v1
        kind: ControllerRevision
        metadata: { name: odd, namespace: a }
    steps:
      - patch:
          StatefulSet/a/web:
            spec: *new
        expect: { ConfigMap/a/web-7c9g5h2m4k: Kept/InUse }
      - delete: ControllerRevision/a/web-1
        expect: { ConfigMap/a/web-7c9g5h2m4k: Orphan/Dropped }

  - name: one that was never seen in use waits for a person
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: web-7c9g5h2m4k, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: web-b86dtf4g97, namespace: a }
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: { name: web, namespace: a }
        spec:
          valuesFrom:
            - { name: web-b86dtf4g97 }
    steps:
      - expect: { ConfigMap/a/web-b86dtf4g97: Kept/InUse }
        needs:
          ConfigMap/a/web-7c9g5h2m4k: [Stray]
