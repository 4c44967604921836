apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [cert-manager]
cases:
  - name: a Secret goes once its Certificate and its last user have
    objects:
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: { name: web, namespace: a }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: unused
          namespace: a
          annotations: &issued { cert-manager.io/certificate-name: web }
      - apiVersion: v1
        kind: Secret
        metadata:
          name: ingress
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: mounted
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: gateway
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: granted
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: renamed
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: ca
          namespace: a
          annotations: *issued
      - apiVersion: v1
        kind: Secret
        metadata:
          name: mirrored
          namespace: a
          annotations:
            { cert-manager.io/certificate-name: web, reflector.v1.k8s.emberstack.com/reflection-allowed: 'true' }
      - apiVersion: v1
        kind: Secret
        metadata: { name: plain, namespace: a }
      - apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: { name: web, namespace: a }
        spec:
          tls:
            - { secretName: ingress }
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: web, namespace: a }
        spec:
          template:
            spec:
              volumes:
                - secret: { secretName: mounted }
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: { name: web, namespace: a }
        spec:
          listeners:
            - { name: http }
            - tls:
                certificateRefs:
                  - { name: gateway }
      - apiVersion: gateway.networking.k8s.io/v1
        kind: ReferenceGrant
        metadata: { name: g, namespace: a }
        spec:
          to:
            - { kind: Secret, name: granted }
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: { name: new, namespace: a }
        spec: { secretName: renamed }
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        metadata: { name: ca }
        spec:
          ca: { secretName: ca }
    steps:
      - expect: { Secret/a/unused: Owned }
      - delete: Certificate/a/web
        expect:
          {
            Secret/a/unused: Orphan/OwnerDeleted,
            Secret/a/ingress: Kept/InUse,
            Secret/a/mounted: Kept/InUse,
            Secret/a/gateway: Kept/InUse,
            Secret/a/granted: Kept/InUse,
            Secret/a/renamed: Kept/InUse,
            Secret/a/ca: Kept/InUse,
            Secret/a/mirrored: None,
            Secret/a/plain: None,
          }
      - delete: Ingress/a/web
        expect: { Secret/a/ingress: Orphan/OwnerDeleted }
