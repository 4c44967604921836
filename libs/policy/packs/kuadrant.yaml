# The first three policies are for the multicluster gateway controller, and for kuadrant-operator before 1.0. Each object
# needs a policy and a Gateway. Only its labels say which: the annotations on a Gateway can name the wrong policy.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-records
spec:
  mode: Audit
  dependents:
    kinds: [DNSRecord.kuadrant.io]
    selector:
      matchExpressions:
        - { key: kuadrant.io/dnspolicy, operator: Exists }
        - { key: kuadrant.io/gateway, operator: Exists }
  deleteWhen: AnyOwnerGone
  owners:
    - kind: DNSPolicy.kuadrant.io
      backup: true
      name: { label: kuadrant.io/dnspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/dnspolicy-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['kuadrant.io/gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      backup: true
      name: { label: kuadrant.io/gateway }
      namespace: { expr: "object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      deleteUnless: |-
        !('kuadrant.io/listener-name' in object.metadata.labels) || !owner.?spec.?listeners.hasValue() ||
        owner.spec.listeners.exists(l, l.?name.orValue('') == object.metadata.labels['kuadrant.io/listener-name'])
  # A record's controller is its zone, which outlives it.
  ignoreOwnerKinds: [ManagedZone.kuadrant.io]
---
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-probes
spec:
  mode: Audit
  dependents:
    kinds: [DNSHealthCheckProbe.kuadrant.io]
    selector:
      matchExpressions:
        - { key: kuadrant.io/dnspolicy, operator: Exists }
        - { key: kuadrant.io/gateway, operator: Exists }
  deleteWhen: AnyOwnerGone
  owners:
    - kind: DNSPolicy.kuadrant.io
      backup: true
      name: { label: kuadrant.io/dnspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/dnspolicy-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        owner.?spec.?healthCheck.hasValue() &&
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['kuadrant.io/gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      backup: true
      name: { label: kuadrant.io/gateway }
      namespace: { expr: "object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      # A probe has its listener only in its name, ADDRESS-GATEWAY-LISTENER.
      deleteUnless: |-
        cel.bind(gateway, '-' + owner.metadata.name + '-',
          !object.metadata.name.contains(gateway) || !owner.?spec.?listeners.hasValue() ||
          owner.spec.listeners.exists(l, object.metadata.name.endsWith(gateway + l.?name.orValue(''))))
---
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-certificates
spec:
  mode: Audit
  dependents:
    kinds: [Certificate.cert-manager.io]
    selector:
      matchExpressions:
        - { key: kuadrant.io/tlspolicy, operator: Exists }
        - { key: gateway, operator: Exists }
  deleteWhen: AnyOwnerGone
  owners:
    - kind: TLSPolicy.kuadrant.io
      backup: true
      name: { label: kuadrant.io/tlspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/tlspolicy-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      backup: true
      name: { label: gateway }
      namespace: { expr: "object.metadata.labels[?'gateway-namespace'].orValue(object.metadata.namespace)" }
      # include kuadrant-ask.yaml
      deleteUnless: |-
        !owner.?spec.?listeners.hasValue() || owner.spec.listeners.exists(l,
          l.?tls.?certificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name))
  # Two Gateways can share a certificate, and its labels name only one.
  keepIfUsedBy:
    - kind: Gateway.gateway.networking.k8s.io
      picks: |-
        owner.metadata.name != object.metadata.labels['gateway'] && owner.?spec.?listeners.orValue([]).exists(l,
          l.?tls.?certificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name))
---
# The rest is for kuadrant-operator 1.x. Its AuthConfigs have no ownerReference, so they stay if it is stopped or removed first.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-auth-configs
spec:
  mode: Audit
  dependents:
    # include kuadrant-auth-configs.yaml
  # include kuadrant-managers.yaml
  owners:
    # The annotation is KIND.GROUP:NAMESPACE/NAME#RULE.
    - kind: HTTPRoute.gateway.networking.k8s.io
      backup: true
      name: { annotation: HTTPRouteRule.gateway.networking.k8s.io, pattern: '^[^/]+/([^/#]+)#' }
      namespace: { annotation: HTTPRouteRule.gateway.networking.k8s.io, pattern: '([^:/]+)/' }
      askIf: &route
        - expr: 'true'
          message: a running kuadrant-operator deletes such an AuthConfig itself, so check why it has not
    - kind: GRPCRoute.gateway.networking.k8s.io
      backup: true
      name: { annotation: GRPCRouteRule.gateway.networking.k8s.io, pattern: '^[^/]+/([^/#]+)#' }
      namespace: { annotation: GRPCRouteRule.gateway.networking.k8s.io, pattern: '([^:/]+)/' }
      askIf: *route
  ignoreOwnerKinds: [Kuadrant.kuadrant.io]
---
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-uninstalled
spec:
  mode: Audit
  dependents:
    # include kuadrant-auth-configs.yaml
  # include kuadrant-managers.yaml
  owners:
    # AuthConfigs lie beside Authorino, and so beside the Kuadrant resource, whatever its name is.
    - kind: Kuadrant.kuadrant.io
      backup: true
      picks: 'true'
      askIf:
        - expr: 'true'
          message: an Authorino that still runs would deny the route's requests without it
  strays: Ask
  ignoreOwnerKinds: [HTTPRoute.gateway.networking.k8s.io, GRPCRoute.gateway.networking.k8s.io]
---
# dns-operator makes a probe for each address of a record, and deletes probes only all at once.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-addresses
spec:
  mode: Audit
  dependents:
    kinds: [DNSHealthCheckProbe.kuadrant.io]
    selector:
      matchExpressions:
        - { key: kuadrant.io/health-probes-owner, operator: Exists }
  # include kuadrant-managers.yaml
  owners:
    - kind: DNSRecord.kuadrant.io
      ownerReference: true
      deleteUnless: |-
        size(owner.?spec.?endpoints.orValue([])) == 0 || !object.?spec.?address.hasValue() ||
        owner.spec.endpoints.exists(endpoint, object.spec.address in endpoint.?targets.orValue([]))
      askIf:
        - { expr: 'true', message: its DNSRecord no longer has the address that it probes }
---
# On OpenShift the operator deploys a console plugin, with no ownerReference.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kuadrant-console-plugin
spec:
  mode: Audit
  dependents:
    kinds: [ConsolePlugin.console.openshift.io, Deployment.apps, Service, ConfigMap]
    selector:
      matchLabels: { app: kuadrant-console-plugin, app.kubernetes.io/managed-by: kuadrant-operator }
  # include kuadrant-managers.yaml
  owners:
    - kind: Deployment.apps
      name: kuadrant-operator-controller-manager
      namespace: '*'
      askIf:
        - { expr: 'true', message: the console plugin has no use unless kuadrant-operator is to be installed again }
