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
      !object.metadata.?ownerReferences.orValue([]).exists(ref, ref.?controller.orValue(false)) &&
      !('replicator.v1.mittwald.de/replicated-at' in object.metadata.annotations) &&
      !('reconcile.external-secrets.io/data-hash' in object.metadata.annotations)
  owners:
    - kind: ClusterPolicy.kyverno.io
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
    - kind: Policy.kyverno.io
      name:
        expr: >-
          object.metadata.labels['generate.kyverno.io/policy-namespace'] != ''
            ? object.metadata.labels['generate.kyverno.io/policy-name'] : ''
      namespace: { label: generate.kyverno.io/policy-namespace }
      retainIf: *leaves
  # Most rules leave their objects on purpose, and only the policy could have said which.
  strays: Ignore
  # A webhook is not wanted merely because its Service's Namespace exists.
  ignoreOwnerKinds: [Namespace]
