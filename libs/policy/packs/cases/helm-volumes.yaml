apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [helm-volumes]
cases:
  - name: a claim goes after its release and its StatefulSet, with approval
    objects:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: a
          labels: &revision { owner: helm, name: web }
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: { name: web, namespace: a }
        spec:
          replicas: 0
          volumeClaimTemplates:
            - metadata: { name: data }
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data-web-0
          namespace: a
          labels: &instance { app.kubernetes.io/instance: web }
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: uploads
          namespace: a
          labels: *instance
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data-kafka-0
          namespace: a
          labels: { app.kubernetes.io/instance: web, app.kubernetes.io/managed-by: strimzi-cluster-operator }
    steps:
      - expect: { pvc/a/data-web-0: Owned, pvc/a/uploads: None, pvc/a/data-kafka-0: None }
      - delete: Secret/a/sh.helm.release.v1.web.v1
        expect: { pvc/a/data-web-0: Kept/InUse }
      - delete: StatefulSet/a/web
        expect: { pvc/a/data-web-0: Orphan/OwnerDeleted }
        needs:
          pvc/a/data-web-0: [DataLoss]

  - name: a release stored in ConfigMaps keeps its claims
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: a
          labels: *revision
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data-web-0
          namespace: a
          labels: *instance
    steps:
      - expect: { pvc/a/data-web-0: Kept/InUse }
