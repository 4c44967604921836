apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [argocd]
cases:
  - name: an id must name the object that carries it
    objects:
      - apiVersion: argoproj.io/v1
        kind: Application
        metadata:
          name: web
          namespace: argocd
          finalizers: &cascade [resources-finalizer.argocd.argoproj.io]
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/x' }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: web:view
          annotations: { argocd.argoproj.io/tracking-id: 'web:rbac.authorization.k8s.io/ClusterRole:a/web:view' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: copy
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/x' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: b
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/x' }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: x
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/x' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: odd
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: web }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: k
          namespace: a
          labels: { karmada.io/managed: 'true' }
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/k' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: labelled
          namespace: a
          labels: { app.kubernetes.io/instance: web }
    steps:
      - expect: { ConfigMap/a/x: Owned }
      - delete: Application/argocd/web
        expect:
          {
            ConfigMap/a/x: Orphan/OwnerDeleted,
            'ClusterRole/web:view': Orphan/OwnerDeleted,
            ConfigMap/a/copy: None,
            ConfigMap/b/x: None,
            Secret/a/x: None,
            ConfigMap/a/odd: None,
            ConfigMap/a/k: None,
            ConfigMap/a/labelled: None,
          }

  - name: an Application that meant to leave its objects releases them
    objects:
      - apiVersion: argoproj.io/v1
        kind: Application
        metadata: { name: detached, namespace: argocd }
      - apiVersion: argoproj.io/v1
        kind: Application
        metadata:
          name: opted
          namespace: argocd
          finalizers: *cascade
        spec:
          syncPolicy:
            syncOptions: [Delete=false]
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'detached:/ConfigMap:a/x' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: y
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'opted:/ConfigMap:a/y' }
    steps:
      - delete: [Application/argocd/detached, Application/argocd/opted]
        expect: { ConfigMap/a/x: Kept/Released, ConfigMap/a/y: Kept/Released }

  - name: an Application in another namespace takes only its own
    objects:
      - apiVersion: argoproj.io/v1
        kind: Application
        metadata:
          name: web
          namespace: team
          finalizers: *cascade
        status: { controllerNamespace: argocd }
      - apiVersion: argoproj.io/v1
        kind: Application
        metadata:
          name: web
          namespace: other
          finalizers: *cascade
        status: { controllerNamespace: argocd }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'team_web:/ConfigMap:a/x' }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: y
          namespace: a
          annotations: { argocd.argoproj.io/tracking-id: 'web:/ConfigMap:a/y' }
    steps:
      - delete: Application/team/web
        expect: { ConfigMap/a/x: Orphan/OwnerDeleted }
      - delete: Application/other/web
        expect: { ConfigMap/a/y: Kept/Released }
