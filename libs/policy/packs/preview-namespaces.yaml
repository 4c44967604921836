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
      # Give your hub's name with --pack-owner-cluster.
      cluster: hub
      name: { label: gleaner.dev/application }
      namespace: { expr: "object.metadata.labels[?'gleaner.dev/application-namespace'].orValue('argocd')" }
