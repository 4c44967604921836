# Argo CD leaves the Namespace that CreateNamespace=true made. Label it through the Application's managedNamespaceMetadata.
apiVersion: gleaner.dev/v1alpha1
kind: OwnershipPolicy
metadata:
  name: preview-namespaces
spec:
  mode: Audit
  dependents:
    kinds: [Namespace]
  owners:
    - kind: Application.argoproj.io
      backup: true
      # Give your hub's name with --pack-owner-cluster.
      cluster: hub
      name: { label: gleaner.dev/application }
      namespace: { expr: "object.metadata.labels[?'gleaner.dev/application-namespace'].orValue('argocd')" }
      retainIf: owner.?spec.?syncPolicy.?syncOptions.orValue([]).exists(option, option == 'Delete=false')
      askIf:
        # Argo CD takes the finalizer off itself once the deletion has begun.
        - expr: |-
            owner != null && !has(owner.metadata.deletionTimestamp) &&
            !owner.metadata.?finalizers.orValue([]).exists(f, f.startsWith('resources-finalizer.argocd.argoproj.io'))
          message: the Application was deleted without a cascade, which is how people keep its workloads running
        - expr: |-
            owner != null && owner.?spec.?destination.?namespace.orValue('') != object.metadata.name &&
            !owner.?status.?resources.orValue([]).exists(r, r.kind == 'Namespace' && r.name == object.metadata.name)
          message: the Application neither had these Namespaces as its destination nor listed them, so the label may be a copy
        # include argocd-invalid.yaml
  # Another Application in the Namespace's own cluster, such as the namesake of one on the hub, still deploys to it.
  keepIfUsedBy:
    - kind: Application.argoproj.io
      namespace: '*'
      picks: |-
        owner.?spec.?destination.?namespace.orValue('') == object.metadata.name && !(
          # include argocd-remote.cel
        )
