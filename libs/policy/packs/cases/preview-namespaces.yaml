apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [preview-namespaces]
cases:
  - name: a Namespace goes with its Application on the hub
    objects:
      - cluster: hub
        apiVersion: argoproj.io/v1
        kind: Application
        metadata: { name: pr-1, namespace: argocd }
      - cluster: hub
        apiVersion: argoproj.io/v1
        kind: Application
        metadata: { name: pr-2, namespace: argocd }
      - cluster: hub
        apiVersion: argoproj.io/v1
        kind: Application
        metadata: { name: pr-1, namespace: team }
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: pr-1
          labels: { gleaner.dev/application: pr-1 }
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: pr-2
          labels: { gleaner.dev/application: pr-2 }
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: teams
          labels: { gleaner.dev/application: pr-1, gleaner.dev/application-namespace: team }
      - apiVersion: v1
        kind: Namespace
        metadata: { name: plain }
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: { name: data, namespace: pr-2 }
    steps:
      - delete: ['hub:Application/argocd/pr-1', 'hub:Application/argocd/pr-2']
        expect: { Namespace/pr-1: Orphan/OwnerDeleted, Namespace/teams: Owned, Namespace/plain: None }
        needs:
          Namespace/pr-1: []
          Namespace/pr-2: [DataLoss]
      - blind: hub:Application
        expect: { Namespace/pr-1: Unknown/Blind }
