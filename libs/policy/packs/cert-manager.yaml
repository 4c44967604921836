# cert-manager keeps the Secret of a deleted Certificate, and the old one after a change of secretName, since it may
# still serve traffic. This takes those that do not.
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
        # include not-a-copy.yaml
    # The users of a Secret that is replicated, or injected as a CA, cannot be found.
    where: |-
      'cert-manager.io/certificate-name' in object.metadata.annotations &&
      !object.metadata.annotations.exists(key,
        key.startsWith('replicator.v1.mittwald.de/') || key.startsWith('reflector.v1.k8s.emberstack.com/') ||
        key == 'cert-manager.io/allow-direct-injection')
  # A copy made by hand. cert-manager also issues into a Secret that someone made first.
  ignoreIf: |-
    !managers(object).exists(name, name.startsWith('cert-manager')) &&
    # include applied-by-hand.cel
  owners:
    - kind: Certificate.cert-manager.io
      backup: true
      name: { annotation: cert-manager.io/certificate-name }
      deleteUnless: owner.?spec.?secretName.orValue('') in ['', object.metadata.name]
      askIf:
        - expr: "owner != null && !(owner.?spec.?secretName.orValue('') in ['', object.metadata.name])"
          message: its Certificate names another Secret, so nothing renews this one; check that nothing still reads it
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
      picks: &signs |-
        object.metadata.name in [owner.?spec.?ca.?secretName.orValue(''), owner.?spec.?vault.?caBundleSecretRef.?name.orValue(''),
          owner.?spec.?vault.?clientCertSecretRef.?name.orValue(''), owner.?spec.?vault.?auth.?clientCertificate.?secretName.orValue('')]
    - { kind: ClusterIssuer.cert-manager.io, picks: *signs }
    # A Bundle does not say which namespace trust-manager reads.
    - kind: Bundle.trust.cert-manager.io
      picks: |-
        owner.?spec.?sources.orValue([]).exists(source, source.?secret.?name.orValue('') == object.metadata.name ||
          source.?secret.?selector.hasValue() && selects(source.secret.selector, object.metadata.labels))
    - kind: PushSecret.external-secrets.io
      picks: owner.?spec.?selector.?secret.?name.orValue('') == object.metadata.name

    # ingress-nginx names client and CA certificates as NAME or NAMESPACE/NAME.
    - kind: Ingress.networking.k8s.io
      namespace: '*'
      picks: |-
        [owner.metadata.annotations[?'nginx.ingress.kubernetes.io/auth-tls-secret'].orValue(''),
         owner.metadata.annotations[?'nginx.ingress.kubernetes.io/proxy-ssl-secret'].orValue('')].exists(ref,
          object.metadata.namespace + '/' + object.metadata.name in [ref, owner.metadata.namespace + '/' + ref])

    - kind: Gateway.gateway.networking.k8s.io
      namespace: '*'
      picks: &listens |-
        (owner.?spec.?listeners.orValue([]).map(l, l.?tls.?certificateRefs.orValue([])) +
         owner.?spec.?tls.?frontend.?perPort.orValue([]).map(p, p.?tls.?validation.?caCertificateRefs.orValue([])) +
         [owner.?spec.?tls.?frontend.?default.?validation.?caCertificateRefs.orValue([]),
          [owner.?spec.?tls.?backend.?clientCertificateRef.orValue({}), owner.?spec.?backendTLS.?clientCertificateRef.orValue({})]]
        ).exists(refs, refs.exists(ref, ref.?name.orValue('') == object.metadata.name &&
          object.metadata.namespace in [owner.metadata.namespace, ref.?namespace.orValue('')]))
    - { kind: ListenerSet.gateway.networking.k8s.io, namespace: '*', picks: *listens }
    - { kind: XListenerSet.gateway.networking.x-k8s.io, namespace: '*', picks: *listens }
    - kind: BackendTLSPolicy.gateway.networking.k8s.io
      picks: owner.?spec.?validation.?caCertificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name)
    # It stands for users of any kind in other namespaces.
    - kind: ReferenceGrant.gateway.networking.k8s.io
      picks: |-
        owner.?spec.?to.orValue([]).exists(to,
          to.?kind.orValue('') == 'Secret' && to.?name.orValue('') in ['', object.metadata.name])

    # Istio looks for a credential in the namespace of the proxy's Pod, which these do not name.
    - kind: Gateway.networking.istio.io
      namespace: '*'
      picks: |-
        owner.?spec.?servers.orValue([]).exists(server, has(server.tls) && cel.bind(tls, server.tls,
          # include istio-credential.cel
        ))
    - kind: DestinationRule.networking.istio.io
      namespace: '*'
      picks: |-
        (owner.?spec.?subsets.orValue([]).map(subset, subset.?trafficPolicy.orValue({})) + [owner.?spec.?trafficPolicy.orValue({})])
          .exists(policy, (policy.?portLevelSettings.orValue([]) + [policy]).exists(settings, cel.bind(tls, settings.?tls.orValue({}),
            # include istio-credential.cel
          )))

    - kind: IngressRoute.traefik.io
      picks: &serves owner.?spec.?tls.?secretName.orValue('') == object.metadata.name
    - { kind: IngressRouteTCP.traefik.io, picks: *serves }
    - kind: TLSStore.traefik.io
      picks: &stores |-
        owner.?spec.?defaultCertificate.?secretName.orValue('') == object.metadata.name ||
        owner.?spec.?certificates.orValue([]).exists(each, each.?secretName.orValue('') == object.metadata.name)
    - kind: TLSOption.traefik.io
      picks: object.metadata.name in owner.?spec.?clientAuth.?secretNames.orValue([])
    - kind: ServersTransport.traefik.io
      picks: |-
        object.metadata.name in owner.?spec.?certificatesSecrets.orValue([]) + owner.?spec.?rootCAsSecrets.orValue([]) ||
        owner.?spec.?rootCAs.orValue([]).exists(ca, ca.?secret.orValue('') == object.metadata.name)
    # Traefik's group before 3.0.
    - { kind: IngressRoute.traefik.containo.us, picks: *serves }
    - { kind: TLSStore.traefik.containo.us, picks: *stores }

    - kind: HTTPProxy.projectcontour.io
      picks: |-
        cel.bind(names, [object.metadata.name, object.metadata.namespace + '/' + object.metadata.name],
          owner.?spec.?virtualhost.?tls.?secretName.orValue('') in names ||
          owner.?spec.?virtualhost.?tls.?clientValidation.?caSecret.orValue('') in names ||
          owner.?spec.?routes.orValue([]).exists(route,
            route.?services.orValue([]).exists(service, service.?validation.?caSecret.orValue('') in names)))
    # It stands for Contour's users in other namespaces.
    - kind: TLSCertificateDelegation.projectcontour.io
      picks: owner.?spec.?delegations.orValue([]).exists(each, each.?secretName.orValue('') == object.metadata.name)
    - kind: VirtualServer.k8s.nginx.org
      picks: owner.?spec.?tls.?secret.orValue('') == object.metadata.name

    - kind: Route.route.openshift.io
      picks: owner.?spec.?tls.?externalCertificate.?name.orValue('') == object.metadata.name
    - kind: IngressController.operator.openshift.io
      namespace: '*'
      picks: |-
        object.metadata.namespace == 'openshift-ingress' &&
        owner.?spec.?defaultCertificate.?name.orValue('') == object.metadata.name
    - kind: APIServer.config.openshift.io
      picks: |-
        object.metadata.namespace == 'openshift-config' && owner.?spec.?servingCerts.?namedCertificates.orValue([]).exists(each,
          each.?servingCertificate.?name.orValue('') == object.metadata.name)
