{{- $name := include "gleaner.name" . }}
{{- with .Values.monitoring.serviceMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "gleaner.metadata" (list $ $name .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "gleaner.identity" $ | nindent 6 }}
  endpoints:
    {{- /* A metric's `cluster` is the one it speaks of, and must not give way to a target's label. */}}
    - port: http
      path: /metrics
      interval: {{ quote .interval }}
      honorLabels: true
      {{- if ($.Values.tls).secret }}{{ with $.Values.tls }}
      scheme: https
      tlsConfig:
        serverName: {{ default (printf "%s.%s.svc" $name $.Release.Namespace) .serverName | quote }}
        {{- if .caKey }}
        ca: { secret: { name: {{ quote .secret }}, key: {{ quote .caKey }} } }
        {{- end }}
      {{- end }}{{ end }}
{{- end }}{{ end }}

{{- with .Values.monitoring.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "gleaner.metadata" (list $ $name .labels) | nindent 2 }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}{{ end }}

{{- with .Values.monitoring.dashboard }}{{ if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "gleaner.metadata" (list $ (print $name "-dashboard") .labels) | nindent 2 }}
data:
  gleaner.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}{{ end }}
