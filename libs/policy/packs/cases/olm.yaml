apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [olm]
cases:
  - name: the label says of which kind the owner is
    objects:
      - apiVersion: operators.coreos.com/v1
        kind: ClusterServiceVersion
        metadata: { name: etcd.v1, namespace: ops }
      - apiVersion: operators.coreos.com/v1
        kind: ClusterServiceVersion
        metadata:
          name: etcd.v1
          namespace: a
          labels: { olm.copiedFrom: ops }
      - apiVersion: operators.coreos.com/v1
        kind: OperatorGroup
        metadata: { name: all, namespace: ops }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: etcd
          labels: { olm.owner: etcd.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: ops }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: all
          labels: { olm.owner: all, olm.owner.kind: OperatorGroup, olm.owner.namespace: ops }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: other
          labels: { olm.owner: etcd.v1, olm.owner.kind: InstallPlan, olm.owner.namespace: ops }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: data
          namespace: ops
          labels: { olm.owner: etcd.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: ops }
    steps:
      - delete: ClusterServiceVersion/ops/etcd.v1
        expect:
          {
            ClusterRole/etcd: Orphan/OwnerDeleted,
            ClusterServiceVersion/a/etcd.v1: Orphan/OwnerDeleted,
            ClusterRole/all: Owned,
            ClusterRole/other: None,
            Secret/ops/data: None,
          }
      - delete: OperatorGroup/ops/all
        expect: { ClusterRole/all: Orphan/OwnerDeleted }

  - name: an upgrade hands objects over
    objects:
      - apiVersion: operators.coreos.com/v1
        kind: ClusterServiceVersion
        metadata: { name: etcd.v1, namespace: ops }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: etcd
          labels: { olm.owner: etcd.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: ops }
    steps:
      - create:
          - apiVersion: operators.coreos.com/v1
            kind: ClusterServiceVersion
            metadata: { name: etcd.v2, namespace: ops }
        patch:
          ClusterRole/etcd:
            metadata:
              labels: { olm.owner: etcd.v2 }
        delete: ClusterServiceVersion/ops/etcd.v1
        expect: { ClusterRole/etcd: Owned }
