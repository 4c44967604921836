apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [helm]
cases:
  - name: a release is the set of its revisions
    objects:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: a
          labels: &revision { owner: helm, name: web }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: sh.helm.release.v1.web.v2
          namespace: a
          labels: *revision
      - apiVersion: v1
        kind: Secret
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: b
          labels: *revision
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: web
          labels: &helm { app.kubernetes.io/managed-by: Helm }
          annotations: &web { meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: web
          namespace: b
          labels: *helm
          annotations: *web
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: keep
          namespace: a
          labels: *helm
          annotations:
            { meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: a, helm.sh/resource-policy: keep }
    steps:
      - delete: Secret/a/sh.helm.release.v1.web.v1
        expect: { ClusterRole/web: Owned }
      - patch:
          Secret/a/sh.helm.release.v1.web.v2:
            metadata:
              labels: { status: uninstalled }
        expect: { ClusterRole/web: Owned }
      - delete: Secret/a/sh.helm.release.v1.web.v2
        expect:
          {
            ClusterRole/web: Orphan/OwnerDeleted,
            ConfigMap/b/web: Orphan/OwnerDeleted,
            ConfigMap/a/keep: Kept/Protected,
          }

  - name: an old leak, or a release stored in SQL, waits for a person
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: web
          labels: *helm
          annotations: *web
    steps:
      - needs:
          ClusterRole/web: [Stray]

  - name: a release may be stored in ConfigMaps
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: a
          labels: *revision
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: web
          labels: *helm
          annotations: *web
    steps:
      - expect:
          ClusterRole/web: { helm: Kept/OwnedElsewhere, helm-configmaps: Owned }
      - delete: ConfigMap/a/sh.helm.release.v1.web.v1
        expect:
          ClusterRole/web: { helm-configmaps: Orphan/OwnerDeleted }

  - name: copied marks are passed over
    objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata:
          name: child
          namespace: a
          labels: *helm
          annotations: *web
          ownerReferences:
            - { apiVersion: apps/v1, kind: Deployment, name: web, controller: true }
      - apiVersion: v1
        kind: Endpoints
        metadata:
          name: web
          namespace: a
          labels: *helm
          annotations: *web
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
          namespace: a
          labels: *helm
          annotations: *web
      - apiVersion: example.com/v1
        kind: XDatabase
        metadata:
          name: composite
          labels: { app.kubernetes.io/managed-by: Helm, crossplane.io/claim-name: db }
          annotations: *web
      - apiVersion: v1
        kind: Secret
        metadata:
          name: synced
          namespace: a
          labels: { app.kubernetes.io/managed-by: Helm, vcluster.loft.sh/managed-by: v }
          annotations: *web
      - apiVersion: v1
        kind: Secret
        metadata:
          name: external
          namespace: a
          labels: { app.kubernetes.io/managed-by: Helm, reconcile.external-secrets.io/managed: 'true' }
          annotations: *web
      - apiVersion: v1
        kind: Secret
        metadata:
          name: propagated
          namespace: a
          labels: { app.kubernetes.io/managed-by: Helm, karmada.io/managed: 'true' }
          annotations: *web
      - apiVersion: v1
        kind: Secret
        metadata:
          name: cloned
          namespace: b
          labels: { app.kubernetes.io/managed-by: Helm, generate.kyverno.io/policy-name: p }
          annotations: *web
      - apiVersion: v1
        kind: Secret
        metadata:
          name: pushed
          namespace: b
          labels: *helm
          annotations:
            {
              meta.helm.sh/release-name: web,
              meta.helm.sh/release-namespace: a,
              replicator.v1.mittwald.de/replicated-at: then,
            }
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
          }

  - name: rendered charts, and what another tool took over, are not Helm's
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: rendered
          namespace: a
          labels: *helm
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: argo
          namespace: a
          labels: *helm
          annotations:
            {
              meta.helm.sh/release-name: web,
              meta.helm.sh/release-namespace: a,
              argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/argo',
            }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: flux
          namespace: a
          labels:
            {
              app.kubernetes.io/managed-by: Helm,
              kustomize.toolkit.fluxcd.io/name: web,
              kustomize.toolkit.fluxcd.io/namespace: flux-system,
            }
          annotations: *web
    steps:
      - expect: { ConfigMap/a/rendered: None, ConfigMap/a/argo: None, ConfigMap/a/flux: None }

  - name: under Flux both the release and the HelmRelease must go
    objects:
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: { name: web, namespace: flux-system }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: sh.helm.release.v1.web.v1
          namespace: flux-system
          labels: *revision
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: web
          namespace: a
          labels:
            {
              app.kubernetes.io/managed-by: Helm,
              helm.toolkit.fluxcd.io/name: web,
              helm.toolkit.fluxcd.io/namespace: flux-system,
            }
          annotations: *web
    steps:
      - delete: Secret/flux-system/sh.helm.release.v1.web.v1
        expect: { ConfigMap/a/web: Owned }
      - create:
          - apiVersion: v1
            kind: Secret
            metadata:
              name: sh.helm.release.v1.web.v2
              namespace: flux-system
              labels: *revision
        delete: HelmRelease/flux-system/web
        expect: { ConfigMap/a/web: Owned }
      - delete: Secret/flux-system/sh.helm.release.v1.web.v2
        expect: { ConfigMap/a/web: Orphan/OwnerDeleted }
