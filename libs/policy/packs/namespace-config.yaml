# What the Namespace Configuration Operator generated. It leaves no mark, so objects are recognised from the templates.
# It passes over the system's Namespaces, and its field manager is the name of its program: manager.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: namespace-config
spec:
  mode: Audit
  dependents:
    kinds: ['*']
  owners:
    - kind: NamespaceConfig.redhatcop.redhat.io
      backup: true
      whenDropped: Collect
      picks: |-
        cel.bind(match, matchTemplates(owner.?spec.?templates, object, namespaceObject),
          match.form == 'Literal' || match.form == 'Local' &&
          # include namespace-config-not-system.cel
          # include namespace-config-selects.cel
        )
      strayIf: |-
        cel.bind(match, matchTemplates(owner.?spec.?templates, object, namespaceObject),
          match.form == 'Local' &&
          # include namespace-config-not-system.cel
          # include namespace-config-wrote-it.cel
        )
      askIf:
        - anyOwner: true
          message: a live template of this kind computes or repeats names, so check that it does not make this object
          # A coarse test of the text, which takes any action but {{ .Name }} to give any name in any namespace.
          expr: |-
            cel.bind(selected, namespaceObject != null &&
              # include namespace-config-selects.cel
            , owner.?spec.?templates.orValue([]).exists(template,
              cel.bind(text, template.?objectTemplate.orValue('').replace('"', '').replace("'", '').replace('{{ ', '{{')
                .replace(' }}', '}}').replace('{{.Name}}', selected ? object.metadata.namespace : '*') + '\n',
                text.matches(r'kind: *' + object.kind + r'\b') &&
                (selected || !text.matches(r'namespace: *\*')) &&
                (text.matches(r'name: *\Q' + object.metadata.name + r'\E[\s,}]') || text.matches(r'name:.*\{\{')))))
  # include namespace-config-keeps.yaml
---
# Names that come from a Namespace's labels or annotations, and objects outside the Namespace that they were made for.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: namespace-config-derived
spec:
  mode: Audit
  dependents:
    kinds: ['*']
  ignoreIf: |-
    !
    # include namespace-config-wrote-it.cel
  owners:
    - kind: NamespaceConfig.redhatcop.redhat.io
      backup: true
      whenDropped: Collect
      forNamespaces: |-
        cel.bind(match, matchTemplates(owner.?spec.?templates, object, null),
          match.form == 'Derived' || match.form == 'Bare' ? match.namespaces : dyn(null))
      picks: |-
        cel.bind(match, matchTemplates(owner.?spec.?templates, object, namespaceObject),
          match.exact &&
          # include namespace-config-not-system.cel
          # include namespace-config-selects.cel
        )
      # The label or the Namespace may be gone, so a name that fits is enough, unless every name would fit.
      strayIf: |-
        cel.bind(match, matchTemplates(owner.?spec.?templates, object, namespaceObject),
          (match.exact || match.form == 'Derived') &&
          # include namespace-config-not-system.cel
          !has(object.metadata.ownerReferences))
      askIf:
        - expr: 'true'
          message: only its name ties it to the config's template, so check that the operator made it
  # include namespace-config-keeps.yaml
---
# For templates that cannot be read: add the labels gleaner.dev/namespace-config: CONFIG and gleaner.dev/for: '{{ .Name }}'.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: namespace-config-labelled
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    selector:
      matchExpressions:
        - { key: gleaner.dev/namespace-config, operator: Exists }
  owners:
    - kind: NamespaceConfig.redhatcop.redhat.io
      backup: true
      name: { label: gleaner.dev/namespace-config }
      # The object may lie outside the Namespace that it was made for, and then its own says nothing.
      deleteUnless: |-
        namespaceObject == null || object.metadata.labels[?'gleaner.dev/for'].orValue('') != object.metadata.namespace ||
        # include namespace-config-selects.cel
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
---
# What a GroupConfig or a UserConfig generated, by a label that you add to its templates.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: namespace-config-people
spec:
  mode: Audit
  dependents:
    kinds: ['*', Namespace]
  owners:
    - kind: GroupConfig.redhatcop.redhat.io
      backup: true
      name: { label: gleaner.dev/group-config }
    - kind: UserConfig.redhatcop.redhat.io
      backup: true
      name: { label: gleaner.dev/user-config }
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
