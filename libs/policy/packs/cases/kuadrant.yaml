apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [kuadrant]
cases:
  - name: everything goes with the Gateway
    objects: &site
      - apiVersion: kuadrant.io/v1alpha1
        kind: ManagedZone
        metadata: { name: zone, namespace: gw }
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: { name: prod, namespace: gw }
        spec:
          listeners:
            - &api
              name: api
              tls:
                certificateRefs:
                  - { name: prod-tls }
            - { name: www }
      - apiVersion: kuadrant.io/v1alpha1
        kind: DNSPolicy
        metadata: { name: prod, namespace: gw }
        spec:
          targetRef: &target { group: gateway.networking.k8s.io, kind: Gateway, name: prod }
          healthCheck: { endpoint: / }
      - apiVersion: kuadrant.io/v1alpha1
        kind: TLSPolicy
        metadata: { name: prod, namespace: gw }
        spec:
          targetRef: *target
      - apiVersion: kuadrant.io/v1alpha1
        kind: DNSRecord
        metadata:
          name: prod-api
          namespace: gw
          labels:
            {
              kuadrant.io/dnspolicy: prod,
              kuadrant.io/dnspolicy-namespace: gw,
              kuadrant.io/gateway: prod,
              kuadrant.io/gateway-namespace: gw,
              kuadrant.io/listener-name: api,
            }
          ownerReferences: &zone
            - { apiVersion: kuadrant.io/v1alpha1, kind: ManagedZone, name: zone, controller: true }
      - apiVersion: kuadrant.io/v1alpha1
        kind: DNSRecord
        metadata:
          name: prod-www
          namespace: gw
          labels:
            {
              kuadrant.io/dnspolicy: prod,
              kuadrant.io/dnspolicy-namespace: gw,
              kuadrant.io/gateway: prod,
              kuadrant.io/gateway-namespace: gw,
              kuadrant.io/listener-name: www,
            }
          ownerReferences: *zone
      - apiVersion: kuadrant.io/v1alpha1
        kind: DNSHealthCheckProbe
        metadata:
          name: address-prod-api
          namespace: gw
          labels:
            &dns {
              kuadrant.io/dnspolicy: prod,
              kuadrant.io/dnspolicy-namespace: gw,
              kuadrant.io/gateway: prod,
              kuadrant.io/gateway-namespace: gw,
            }
      - apiVersion: kuadrant.io/v1alpha1
        kind: DNSHealthCheckProbe
        metadata:
          name: address-prod-www
          namespace: gw
          labels: *dns
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata:
          name: prod-tls
          namespace: gw
          labels:
            { kuadrant.io/tlspolicy: prod, kuadrant.io/tlspolicy-namespace: gw, gateway: prod, gateway-namespace: gw }
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata:
          name: users-own
          namespace: gw
          labels: { gateway: prod, gateway-namespace: gw }
    steps:
      - expect:
          {
            DNSRecord/gw/prod-api: Owned,
            DNSHealthCheckProbe/gw/address-prod-api: Owned,
            Certificate/gw/prod-tls: Owned,
          }
      - delete: Gateway/gw/prod
        expect:
          {
            DNSRecord/gw/prod-api: Orphan/OwnerDeleted,
            DNSRecord/gw/prod-www: Orphan/OwnerDeleted,
            DNSHealthCheckProbe/gw/address-prod-api: Orphan/OwnerDeleted,
            Certificate/gw/prod-tls: Orphan/OwnerDeleted,
            Certificate/gw/users-own: None,
          }

  - name: each policy takes its own
    objects: *site
    steps:
      - delete: DNSPolicy/gw/prod
        expect:
          {
            DNSRecord/gw/prod-api: Orphan/OwnerDeleted,
            DNSHealthCheckProbe/gw/address-prod-api: Orphan/OwnerDeleted,
            Certificate/gw/prod-tls: Owned,
          }
      - delete: TLSPolicy/gw/prod
        expect: { Certificate/gw/prod-tls: Orphan/OwnerDeleted }

  - name: a removed listener takes its own
    objects: *site
    steps:
      - patch:
          Gateway/gw/prod:
            spec:
              listeners:
                - *api
        expect:
          {
            DNSRecord/gw/prod-www: Orphan/Unwanted,
            DNSHealthCheckProbe/gw/address-prod-www: Orphan/Unwanted,
            DNSRecord/gw/prod-api: Owned,
            DNSHealthCheckProbe/gw/address-prod-api: Owned,
            Certificate/gw/prod-tls: Owned,
          }
      - patch:
          Gateway/gw/prod:
            spec:
              listeners:
                - { name: other }
        expect:
          {
            DNSRecord/gw/prod-api: Orphan/Unwanted,
            DNSHealthCheckProbe/gw/address-prod-api: Orphan/Unwanted,
            Certificate/gw/prod-tls: Orphan/Unwanted,
          }

  - name: a removed health check takes only the probes
    objects: *site
    steps:
      - patch:
          DNSPolicy/gw/prod:
            spec: { healthCheck: null }
        expect:
          {
            DNSHealthCheckProbe/gw/address-prod-api: Orphan/Unwanted,
            DNSHealthCheckProbe/gw/address-prod-www: Orphan/Unwanted,
            DNSRecord/gw/prod-api: Owned,
          }

  - name: a retargeted policy leaves nothing at its old Gateway
    objects: *site
    steps:
      - patch:
          DNSPolicy/gw/prod:
            spec:
              targetRef: { name: prod-web }
          TLSPolicy/gw/prod:
            spec:
              targetRef: { name: prod-web }
        expect:
          {
            DNSRecord/gw/prod-api: Orphan/Unwanted,
            DNSHealthCheckProbe/gw/address-prod-api: Orphan/Unwanted,
            Certificate/gw/prod-tls: Orphan/Unwanted,
          }
      - patch:
          DNSPolicy/gw/prod:
            spec:
              targetRef: { name: prod, namespace: other }
          TLSPolicy/gw/prod:
            spec:
              targetRef: { name: prod, namespace: other }
        expect: { Certificate/gw/prod-tls: Orphan/Unwanted }

  - name: an invalid reference deletes nothing
    objects: *site
    steps:
      - patch:
          Gateway/gw/prod:
            metadata:
              annotations: { kuadrant.io/dnspolicy: gw/missing }
        expect:
          {
            DNSRecord/gw/prod-api: Owned,
            DNSHealthCheckProbe/gw/address-prod-api: Owned,
            Certificate/gw/prod-tls: Owned,
          }
      - patch:
          DNSPolicy/gw/prod:
            spec:
              targetRef: { kind: Gatway, name: other }
          TLSPolicy/gw/prod:
            spec:
              targetRef: { kind: Gatway, name: other }
        expect:
          {
            DNSRecord/gw/prod-api: Owned,
            DNSHealthCheckProbe/gw/address-prod-api: Owned,
            Certificate/gw/prod-tls: Owned,
          }
      - patch:
          DNSPolicy/gw/prod:
            spec: { targetRef: null }
          TLSPolicy/gw/prod:
            spec: { targetRef: null }
        expect:
          {
            DNSRecord/gw/prod-api: Owned,
            DNSHealthCheckProbe/gw/address-prod-api: Owned,
            Certificate/gw/prod-tls: Owned,
          }

  - name: a certificate that another Gateway uses stays
    objects: *site
    steps:
      - create:
          - apiVersion: gateway.networking.k8s.io/v1
            kind: Gateway
            metadata: { name: second, namespace: gw }
            spec:
              listeners:
                - *api
        delete: Gateway/gw/prod
        expect: { Certificate/gw/prod-tls: Kept/InUse }
