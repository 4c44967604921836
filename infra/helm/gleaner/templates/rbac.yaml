{{- if .Values.rbac.create }}

{{- if .Values.clusters.local }}
{{- include "gleaner.grant" (list . "watches" "watcher" .Values.rbac.watcherRole) }}
{{- include "gleaner.grant" (list . "executes" "executor" .Values.rbac.executorRole) }}
{{- end }}

{{- if include "gleaner.holdsPolicies" . }}
{{- include "gleaner.grant" (list . "watches" "policy-reader" "") }}
{{- include "gleaner.grant" (list . "executes" "policy-status" "") }}
{{- end }}

{{- if and .Values.access.kubernetes.enabled (not .Values.access.kubernetes.kubeconfig.secret) }}
{{- include "gleaner.grant" (list . "plans" "reviewer" "") }}
{{- /* For you to bind to people. */}}
{{- range list "viewer" "approver" "admin" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gleaner.name" $ }}-{{ . }}
  labels: {{- include "gleaner.labels" $ | nindent 4 }}
rules:
  - { apiGroups: [gleaner.dev], resources: [roles], resourceNames: [{{ . }}], verbs: [use] }
{{- end }}
{{- end }}

{{- end }}
