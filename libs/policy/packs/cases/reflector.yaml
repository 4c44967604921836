apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [reflector]
cases:
  - name: automatic mirrors go with their source, and those made by hand stay
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: { name: source, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: source, namespace: a }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: source
          namespace: b
          annotations:
            &auto {
              reflector.v1.k8s.emberstack.com/reflects: a/source,
              reflector.v1.k8s.emberstack.com/auto-reflects: 'True',
            }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: source
          namespace: b
          annotations: *auto
      - apiVersion: v1
        kind: Secret
        metadata:
          name: mine
          namespace: b
          annotations:
            {
              reflector.v1.k8s.emberstack.com/reflects: a/source,
              reflector.v1.k8s.emberstack.com/auto-reflects: 'False',
            }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: new
          namespace: b
          annotations: { reflector.v1.k8s.emberstack.com/reflects: a/source }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: synced
          namespace: b
          labels: { vcluster.loft.sh/managed-by: v }
          annotations: *auto
    steps:
      - delete: Secret/a/source
        expect:
          {
            Secret/b/source: Orphan/OwnerDeleted,
            ConfigMap/b/source: Owned,
            Secret/b/mine: None,
            Secret/b/new: None,
            Secret/b/synced: None,
          }
      - delete: ConfigMap/a/source
        expect: { ConfigMap/b/source: Orphan/OwnerDeleted }
