apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [flux]
cases:
  - name: a Kustomization takes what is in its inventory
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: true }
        status: &inventory
          inventory:
            entries:
              - { id: a_x__ConfigMap }
              - { id: _web__view_rbac.authorization.k8s.io_ClusterRole }
      - &x
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: a
          labels: &applied { kustomize.toolkit.fluxcd.io/name: web, kustomize.toolkit.fluxcd.io/namespace: flux-system }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: web:view
          labels: *applied
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: copy
          namespace: a
          labels: *applied
    steps:
      - expect: { ConfigMap/a/x: Owned }
      - delete: Kustomization/flux-system/web
        expect:
          {
            ConfigMap/a/x: Orphan/OwnerDeleted,
            'ClusterRole/web:view': Orphan/OwnerDeleted,
            ConfigMap/a/copy: Kept/Released,
          }

  - name: without prune it releases
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: false }
        status: *inventory
      - *x
    steps:
      - delete: Kustomization/flux-system/web
        expect: { ConfigMap/a/x: Kept/Released }

  - name: deletionPolicy Orphan outranks prune
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: true, deletionPolicy: Orphan }
        status: *inventory
      - *x
    steps:
      - delete: Kustomization/flux-system/web
        expect: { ConfigMap/a/x: Kept/Released }

  - name: deletionPolicy Delete outranks prune
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: false, deletionPolicy: Delete }
        status: *inventory
      - *x
    steps:
      - delete: Kustomization/flux-system/web
        expect: { ConfigMap/a/x: Orphan/OwnerDeleted }

  - name: a suspended one releases
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: true, suspend: true }
        status: *inventory
      - *x
    steps:
      - delete: Kustomization/flux-system/web
        expect: { ConfigMap/a/x: Kept/Released }

  - name: one without an inventory releases
    objects:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: { name: web, namespace: flux-system }
        spec: { prune: true }
      - *x
    steps:
      - delete: Kustomization/flux-system/web
        expect: { ConfigMap/a/x: Kept/Released }

  - name: copied labels and CRDs are passed over
    objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata:
          name: child
          namespace: a
          labels: *applied
          ownerReferences:
            - { apiVersion: apps/v1, kind: Deployment, name: web, controller: true }
      - apiVersion: v1
        kind: Endpoints
        metadata:
          name: web
          namespace: a
          labels: *applied
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
          namespace: a
          labels: *applied
      - apiVersion: example.com/v1
        kind: XDatabase
        metadata:
          name: composite
          labels:
            {
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
              crossplane.io/claim-name: db,
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: synced
          namespace: a
          labels:
            {
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
              vcluster.loft.sh/managed-by: v,
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: external
          namespace: a
          labels:
            {
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
              reconcile.external-secrets.io/managed: 'true',
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: propagated
          namespace: a
          labels:
            {
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
              karmada.io/managed: 'true',
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: cloned
          namespace: b
          labels:
            {
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
              generate.kyverno.io/policy-name: p,
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: pushed
          namespace: b
          labels: *applied
          annotations: { replicator.v1.mittwald.de/replicated-at: then }
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: widgets.example.com
          labels: *applied
        spec:
          group: example.com
          scope: Cluster
          names: { kind: Widget, plural: widgets }
          versions:
            - { name: v1 }
    steps:
      - expect:
          {
            ReplicaSet/a/child: None,
            Endpoints/a/web: None,
            pvc/a/data: None,
            XDatabase/composite: None,
            Secret/a/synced: None,
            Secret/a/external: None,
            Secret/a/propagated: None,
            Secret/b/cloned: None,
            Secret/b/pushed: None,
            crd/widgets.example.com: None,
          }
