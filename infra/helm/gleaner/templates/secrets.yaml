{{- /* `lookup` keeps what was generated before. It finds nothing under `helm template`, and so under Argo CD. */}}
{{- if and (include "gleaner.who" (list . "plans")) (not .Values.access.token.secret) }}
{{- $name := print (include "gleaner.name" .) "-token" }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "gleaner.metadata" (list . $name dict) | nindent 2 }}
data:
  token: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" (randAlphaNum 48 | b64enc) | quote }}
{{- end }}

{{- if and (eq (include "gleaner.who" (list . "executes")) "executor") (not .Values.backups.key.secret) }}
{{- $name := print (include "gleaner.name" .) "-backup-key" }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "gleaner.metadata" (list . $name dict) | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- /* No backup can be read without it, so a tool that renders another key must fail, and not replace it. */}}
immutable: true
data:
  backup-key: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "backup-key" (randBytes 32 | b64enc) | quote }}
{{- end }}
