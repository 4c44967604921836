apiVersion: gleaner.dev/v1alpha1
kind: PolicyTest
packs: [namespace-config]
cases:
  - name: generated objects go with the Namespace's label, or with the config
    objects:
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: isolation }
        spec:
          labelSelector:
            matchLabels: &isolated { isolated: 'true' }
          annotationSelector: {}
          templates:
            - objectTemplate: |
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata:
                  name: default-deny
                  namespace: {{ .Name }}
                spec:
                  podSelector: {}
            - objectTemplate: |
                apiVersion: rbac.authorization.k8s.io/v1
                kind: RoleBinding
                metadata:
                  name: {{ .Name }}-readers
                  namespace: {{ .Name }}
                roleRef:
                  kind: ClusterRole
                  name: view
      - &a
        apiVersion: v1
        kind: Namespace
        metadata:
          name: a
          labels: *isolated
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: b
          labels: *isolated
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: openshift-x
          labels: *isolated
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: a }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: b }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: { name: a-readers, namespace: a }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: { name: b-readers, namespace: b }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: { name: b-readers, namespace: a }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: { name: view, namespace: a }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default, namespace: a }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: teams-own, namespace: a }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: never }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: openshift-x }
      - apiVersion: crd.projectcalico.org/v1
        kind: NetworkPolicy
        metadata: { name: calico, namespace: a }
    steps:
      - expect:
          {
            NetworkPolicy/a/default-deny: Owned,
            RoleBinding/a/a-readers: Owned,
            RoleBinding/a/b-readers: None,
            RoleBinding/a/view: None,
            NetworkPolicy/a/default: None,
            NetworkPolicy/a/teams-own: None,
            NetworkPolicy/never/default-deny: None,
            NetworkPolicy/openshift-x/default-deny: None,
          }
      - patch:
          Namespace/a:
            metadata:
              labels: { isolated: null }
        expect:
          {
            NetworkPolicy/a/default-deny: Orphan/Dropped,
            RoleBinding/a/a-readers: Orphan/Dropped,
            NetworkPolicy/b/default-deny: Owned,
          }
      - delete: NamespaceConfig/isolation
        expect:
          {
            NetworkPolicy/b/default-deny: Orphan/OwnerDeleted,
            RoleBinding/b/b-readers: Orphan/OwnerDeleted,
            NetworkPolicy/never/default-deny: None,
          }

  - name: templates are read as people write them
    objects:
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: isolation }
        spec:
          labelSelector:
            matchLabels: *isolated
          annotationSelector: {}
          templates:
            - objectTemplate: |
                ---
                # A comment
                kind: ConfigMap
                apiVersion: "v1"
                metadata:
                    labels:
                        name: decoy

                    namespace: "{{.Name}}"
                    name: 'quoted' # why
            - objectTemplate: "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: crlf\r\n  namespace: {{ .Name }}\r\n"
            - objectTemplate: |
                - apiVersion: v1
                  kind: ConfigMap
                  metadata:
                    name: first
                    namespace: {{ .Name }}
                - apiVersion: v1
                  kind: Secret
                  metadata:
                    name: second
                    namespace: {{ .Name }}
            - objectTemplate: |
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata:
                  name: fixed
            - objectTemplate: |
                apiVersion: v1
                kind: ConfigMap
                metadata:
                  name: central
                  namespace: shared
            - objectTemplate: |
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata:
                  name: {{ .Name }}-admin
            - objectTemplate: |
                {{ if .Labels.x }}
                apiVersion: v1
                kind: ConfigMap
                metadata:
                  name: maybe
                  namespace: {{ .Name }}
                {{ end }}
            - objectTemplate: |
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata:
                  name: default-deny
                  namespace: {{ .Name }}
                spec:
                  podSelector: {}
      - *a
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: quoted, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: decoy, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: crlf, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: first, namespace: a }
      - apiVersion: v1
        kind: Secret
        metadata: { name: second, namespace: a }
      - apiVersion: v1
        kind: Secret
        metadata: { name: first, namespace: a }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: { name: fixed }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: { name: a-admin }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: central, namespace: shared }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: central, namespace: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: maybe, namespace: a }
      - apiVersion: crd.projectcalico.org/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: a }
    steps:
      - expect:
          {
            ConfigMap/a/quoted: Owned,
            ConfigMap/a/crlf: Owned,
            ConfigMap/a/first: Owned,
            Secret/a/second: Owned,
            ClusterRole/fixed: Owned,
            ConfigMap/shared/central: Owned,
            ConfigMap/a/decoy: None,
            Secret/a/first: None,
            ClusterRole/a-admin: None,
            ConfigMap/a/central: None,
            ConfigMap/a/maybe: None,
            NetworkPolicy.crd.projectcalico.org/a/default-deny: None,
          }

  - name: a renamed object goes, but not one whose template became unreadable
    objects:
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: isolation }
        spec:
          labelSelector:
            matchLabels: *isolated
          annotationSelector: {}
          templates:
            - objectTemplate: |
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata:
                  name: default-deny
                  namespace: {{ .Name }}
                spec:
                  podSelector: {}
      - *a
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: a }
    steps:
      - patch:
          NamespaceConfig/isolation:
            spec:
              templates:
                - objectTemplate: |
                    {{ if .Labels.x }}
                    apiVersion: networking.k8s.io/v1
                    kind: NetworkPolicy
                    metadata:
                      name: default-deny
                      namespace: {{ .Name }}
                    spec:
                      podSelector: {}
                    {{ end }}
        expect: { NetworkPolicy/a/default-deny: Kept/InUse }
      - patch:
          NamespaceConfig/isolation:
            spec:
              templates:
                - objectTemplate: |
                    apiVersion: networking.k8s.io/v1
                    kind: NetworkPolicy
                    metadata:
                      name: {{ .Labels.policy }}
                      namespace: {{ .Name }}
        expect: { NetworkPolicy/a/default-deny: Kept/InUse }
      - patch:
          NamespaceConfig/isolation:
            spec:
              templates:
                - {
                    objectTemplate: '{"kind": "NetworkPolicy", "metadata": {"name": "default-deny", "namespace": "{{ .Name }}"}}',
                  }
        expect: { NetworkPolicy/a/default-deny: Kept/InUse }
      - patch:
          NamespaceConfig/isolation:
            spec:
              templates:
                - objectTemplate: |
                    apiVersion: networking.k8s.io/v1
                    kind: NetworkPolicy
                    metadata:
                      name: default-deny-all
                      namespace: {{ .Name }}
        expect: { NetworkPolicy/a/default-deny: Orphan/Dropped }

  - name: absent selectors match everything, and annotations count
    objects:
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: isolation }
        spec:
          templates:
            - objectTemplate: |
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata:
                  name: default-deny
                  namespace: {{ .Name }}
                spec:
                  podSelector: {}
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: bare }
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: { name: default-deny, namespace: a }
    steps:
      - expect: { NetworkPolicy/a/default-deny: Owned }
      - patch:
          NamespaceConfig/isolation:
            spec:
              annotationSelector:
                matchLabels: { tier: gold }
        expect: { NetworkPolicy/a/default-deny: Orphan/Dropped }
      - patch:
          Namespace/a:
            metadata:
              annotations: { tier: gold }
        expect: { NetworkPolicy/a/default-deny: Owned }

  - name: labels stand in for templates that cannot be read
    objects:
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: NamespaceConfig
        metadata: { name: isolation }
        spec:
          labelSelector:
            matchLabels: *isolated
          annotationSelector: {}
          templates: []
      - *a
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: GroupConfig
        metadata: { name: teams }
      - apiVersion: redhatcop.redhat.io/v1alpha1
        kind: UserConfig
        metadata: { name: sandboxes }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: x
          namespace: a
          labels: { gleaner.dev/namespace-config: isolation, gleaner.dev/for: a }
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: a
          namespace: shared
          labels: { gleaner.dev/namespace-config: isolation, gleaner.dev/for: a }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: a
          labels: { gleaner.dev/namespace-config: isolation, gleaner.dev/for: a }
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: team
          namespace: a
          labels: { gleaner.dev/group-config: teams }
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: ann-sandbox
          labels: { gleaner.dev/user-config: sandboxes }
    steps:
      - patch:
          Namespace/a:
            metadata:
              labels: { isolated: null }
        expect:
          {
            ConfigMap/a/x: Orphan/Unwanted,
            ConfigMap/shared/a: Owned,
            ClusterRole/a: Owned,
            RoleBinding/a/team: Owned,
            Namespace/ann-sandbox: Owned,
          }
      - delete: [NamespaceConfig/isolation, GroupConfig/teams, UserConfig/sandboxes]
        expect:
          {
            ConfigMap/shared/a: Orphan/OwnerDeleted,
            ClusterRole/a: Orphan/OwnerDeleted,
            RoleBinding/a/team: Orphan/OwnerDeleted,
            Namespace/ann-sandbox: Orphan/OwnerDeleted,
          }
