# What a deleted Kyverno policy generated and meant to take along.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: kyverno-generate
spec:
  mode: Audit
  dependents:
    kinds: ['*']
    selector:
      matchExpressions:
        - { key: generate.kyverno.io/policy-name, operator: Exists }
        - { key: generate.kyverno.io/policy-namespace, operator: Exists }
        - { key: generate.kyverno.io/rule-name, operator: Exists }
    # A controller's children and a replicator's copies have the labels too.
    where: |-
      # include not-a-copy.cel
  owners:
    - kind: ClusterPolicy.kyverno.io
      backup: true
      name:
        expr: >-
          object.metadata.labels['generate.kyverno.io/policy-namespace'] == ''
            ? object.metadata.labels['generate.kyverno.io/policy-name'] : ''
      # Kyverno deletes only what a synchronized rule made from its own data. Clones stay.
      retainIf: &leaves |-
        'generate.kyverno.io/source-kind' in object.metadata.labels ||
        !owner.?spec.?rules.orValue([]).exists(rule,
          rule.?name.orValue('') == object.metadata.labels['generate.kyverno.io/rule-name'] &&
          rule.?generate.?synchronize.orValue(false) &&
          !rule.generate.?orphanDownstreamOnPolicyDelete.orValue(false) &&
          (has(rule.generate.data) || has(rule.generate.foreach) && rule.generate.foreach.all(each, has(each.data))))
      # Kyverno writes under the name of its binary, or as kyverno-generate. Any other writer may have made a copy.
      askIf: &copied
        - expr: size(managers(object)) > 0 && !managers(object).exists(name, name.matches('kyverno|^background-controller$'))
          message: these objects have a policy's labels, but Kyverno is not among their field managers, so they may be copies
    - kind: Policy.kyverno.io
      backup: true
      name:
        expr: >-
          object.metadata.labels['generate.kyverno.io/policy-namespace'] != ''
            ? object.metadata.labels['generate.kyverno.io/policy-name'] : ''
      namespace: { label: generate.kyverno.io/policy-namespace }
      retainIf: *leaves
      askIf: *copied
  # Most rules leave their objects on purpose, and only the policy could have said which.
  strays: Ignore
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
