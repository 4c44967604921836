# What the Namespace Configuration Operator generated. It leaves no mark, so objects are recognised from the templates.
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
      whenDropped: Collect
      # The first tests are cheap and rule out nearly every object. Then the template is cut into its objects, and the
      # kind, group, name and namespace of each are compared whole. {{ .Name }} is filled in only for a selected
      # Namespace. A template that decides at run time whether to make an object is passed over.
      picks: |-
        cel.bind(name, object.metadata.name, cel.bind(ns, object.metadata.?namespace.orValue(''),
        owner.?spec.?templates.orValue([]).exists(template, cel.bind(raw, template.?objectTemplate.orValue(''),
          raw.contains(object.kind) && raw.contains('metadata:') && (raw.contains(name) || ns != '' && name.contains(ns)) &&
          !raw.substring(0, raw.lastIndexOf('metadata:')).matches(r'\{\{-?\s*(if|range|with|define|block)\b') &&
          cel.bind(selected, ns != '' && ns != 'default' && !ns.startsWith('kube-') && !ns.startsWith('openshift-') &&
            selects(owner.?spec.?labelSelector.orValue({}), namespaceObject.metadata.labels) &&
            selects(owner.?spec.?annotationSelector.orValue({}), namespaceObject.metadata.annotations),
          cel.bind(text, '\n' + raw.replace('\r', '').replace('"', '').replace("'", '')
            .replace('{{ ', '{{').replace(' }}', '}}').replace('{{.Name}}', selected ? ns : '{{}}'),
          (text.contains('\nmetadata:') ? [text] : text.split('\n- ').map(item, '\n' + item.replace('\n  ', '\n'))).exists(item,
            item.find(r'\nkind: *[^\s]+').replace(' ', '') == '\nkind:' + object.kind &&
            item.find(r'\napiVersion: *([^\s/]+/)?').replace(' ', '') == '\napiVersion:' + object.apiVersion.find('^.*/') &&
            cel.bind(block, item.find(r'\nmetadata: *(\n([ #].*)?)+'),
            cel.bind(indent, block.find(r'\n +\w').find(r'\n +'),
              indent != '' && ['name:', 'namespace:'].map(key, cel.bind(parts, block.split(indent + key),
                size(parts) == 1 ? '' : size(parts) > 2 ? '{{}}' : parts[1].split('\n')[0].split(' #')[0].trim()
              )) == [name, ns])))))))))
  # A template that was edited into a form that cannot be read above may still make the object.
  keepIfUsedBy:
    - kind: NamespaceConfig.redhatcop.redhat.io
      picks: |-
        cel.bind(selected, namespaceObject != null &&
          selects(owner.?spec.?labelSelector.orValue({}), namespaceObject.metadata.labels) &&
          selects(owner.?spec.?annotationSelector.orValue({}), namespaceObject.metadata.annotations),
        owner.?spec.?templates.orValue([]).exists(template,
          cel.bind(text, template.?objectTemplate.orValue('').replace('"', '').replace("'", '').replace('{{ ', '{{')
            .replace(' }}', '}}').replace('{{.Name}}', selected ? object.metadata.namespace : '*') + '\n',
            text.matches(r'kind: *' + object.kind + r'\b') &&
            (selected || !text.matches(r'namespace: *\*')) &&
            (text.matches(r'name: *\Q' + object.metadata.name + r'\E[\s,}]') || text.matches(r'name:.*\{\{')))))
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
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
      name: { label: gleaner.dev/namespace-config }
      # The object may lie outside the Namespace that it was made for, and then its own says nothing.
      deleteUnless: |-
        namespaceObject == null || object.metadata.labels[?'gleaner.dev/for'].orValue('') != object.metadata.namespace ||
        selects(owner.?spec.?labelSelector.orValue({}), namespaceObject.metadata.labels) &&
        selects(owner.?spec.?annotationSelector.orValue({}), namespaceObject.metadata.annotations)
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
      name: { label: gleaner.dev/group-config }
    - kind: UserConfig.redhatcop.redhat.io
      name: { label: gleaner.dev/user-config }
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
