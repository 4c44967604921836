{{- with .Values.policies.inline }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "gleaner.metadata" (list $ (print (include "gleaner.name" $) "-policies") dict) | nindent 2 }}
data:
  {{- range $name, $spec := . }}
  {{ $name }}.yaml: |
    {{- dict "apiVersion" "gleaner.dev/v1alpha1" "kind" "OwnershipPolicy" "metadata" (dict "name" $name) "spec" $spec | toYaml | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* Here and not in crds/, which Helm never upgrades. It is kept, since deleting it would delete every policy. */}}
{{- if and (include "gleaner.holdsPolicies" .) .Values.policies.installCrd }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- $metadata := dict "labels" (include "gleaner.labels" . | fromYaml) "annotations" $keep }}
---
{{ mergeOverwrite (.Files.Get "files/ownershippolicies.yaml" | fromYaml) (dict "metadata" $metadata) | toYaml }}
{{- end }}
