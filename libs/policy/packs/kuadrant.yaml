# What Kuadrant's multicluster gateway controller makes for a policy and a Gateway. Each object needs both. Only the
# object's labels say whose it is: the annotations on a Gateway can name the wrong policy.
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
      name: { label: kuadrant.io/dnspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/dnspolicy-namespace'].orValue(object.metadata.namespace)" }
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['kuadrant.io/gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      name: { label: kuadrant.io/gateway }
      namespace: { expr: "object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace)" }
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
      name: { label: kuadrant.io/dnspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/dnspolicy-namespace'].orValue(object.metadata.namespace)" }
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        owner.?spec.?healthCheck.hasValue() &&
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['kuadrant.io/gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      name: { label: kuadrant.io/gateway }
      namespace: { expr: "object.metadata.labels[?'kuadrant.io/gateway-namespace'].orValue(object.metadata.namespace)" }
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
      name: { label: kuadrant.io/tlspolicy }
      namespace:
        { expr: "object.metadata.labels[?'kuadrant.io/tlspolicy-namespace'].orValue(object.metadata.namespace)" }
      # Only a well-formed reference to another Gateway is a change of target.
      deleteUnless: |-
        (owner.?spec.?targetRef.?kind.orValue('') != 'Gateway' || owner.spec.targetRef.?name.orValue('') == '' ||
          owner.spec.targetRef.name == object.metadata.labels['gateway'] &&
          owner.spec.targetRef.?namespace.orValue(owner.metadata.namespace) ==
            object.metadata.labels[?'gateway-namespace'].orValue(object.metadata.namespace))
    - kind: Gateway.gateway.networking.k8s.io
      name: { label: gateway }
      namespace: { expr: "object.metadata.labels[?'gateway-namespace'].orValue(object.metadata.namespace)" }
      deleteUnless: |-
        !owner.?spec.?listeners.hasValue() || owner.spec.listeners.exists(l,
          l.?tls.?certificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name))
  # Two Gateways can share a certificate, and its labels name only one.
  keepIfUsedBy:
    - kind: Gateway.gateway.networking.k8s.io
      picks: |-
        owner.metadata.name != object.metadata.labels['gateway'] && owner.?spec.?listeners.orValue([]).exists(l,
          l.?tls.?certificateRefs.orValue([]).exists(ref, ref.?name.orValue('') == object.metadata.name))
