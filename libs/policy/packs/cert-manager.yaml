# cert-manager keeps the Secret of a deleted Certificate, since it may still serve traffic. This takes those that do not.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: cert-manager
spec:
  mode: Audit
  dependents:
    kinds: [Secret]
    selector:
      matchExpressions:
        # A copy's Certificate is somewhere else.
        - { key: vcluster.loft.sh/managed-by, operator: DoesNotExist }
        - { key: karmada.io/managed, operator: DoesNotExist }
        - { key: reconcile.external-secrets.io/managed, operator: DoesNotExist }
        - { key: generate.kyverno.io/policy-name, operator: DoesNotExist }
    # So are the users of a Secret that is replicated, or injected as a CA.
    where: |-
      'cert-manager.io/certificate-name' in object.metadata.annotations &&
      !object.metadata.annotations.exists(key,
        key.startsWith('replicator.v1.mittwald.de/') || key.startsWith('reflector.v1.k8s.emberstack.com/') ||
        key == 'cert-manager.io/allow-direct-injection')
  owners:
    - kind: Certificate.cert-manager.io
      name: { annotation: cert-manager.io/certificate-name }
  keepIfUsedBy:
    - { kind: Pod, picks: 'references(owner, object)' }
    - { kind: Deployment.apps, picks: 'references(owner, object)' }
    - { kind: ReplicaSet.apps, picks: 'references(owner, object)' }
    - { kind: StatefulSet.apps, picks: 'references(owner, object)' }
    - { kind: DaemonSet.apps, picks: 'references(owner, object)' }
    - { kind: CronJob.batch, picks: 'references(owner, object)' }
    - { kind: Job.batch, picks: 'references(owner, object)' }
    - { kind: Ingress.networking.k8s.io, picks: 'references(owner, object)' }
    - { kind: ServiceAccount, picks: 'references(owner, object)' }
    # A Certificate that was renamed takes the Secret over.
    - kind: Certificate.cert-manager.io
      picks: owner.?spec.?secretName.orValue('') == object.metadata.name
    - kind: Issuer.cert-manager.io
      picks: &signs owner.?spec.?ca.?secretName.orValue('') == object.metadata.name
    - { kind: ClusterIssuer.cert-manager.io, picks: *signs }
    - kind: Gateway.gateway.networking.k8s.io
      picks: |-
        owner.?spec.?listeners.orValue([]).exists(l,
          l.?tls.?certificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name))
    # It stands for the Gateways of other namespaces.
    - kind: ReferenceGrant.gateway.networking.k8s.io
      picks: |-
        owner.?spec.?to.orValue([]).exists(to,
          to.?kind.orValue('') == 'Secret' && to.?name.orValue('') in ['', object.metadata.name])
    - kind: Gateway.networking.istio.io
      picks: owner.?spec.?servers.orValue([]).exists(s, s.?tls.?credentialName.orValue('') == object.metadata.name)
    - kind: IngressRoute.traefik.io
      picks: owner.?spec.?tls.?secretName.orValue('') == object.metadata.name
