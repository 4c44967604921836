{{- range $service := include "gleaner.services" . | fromYamlArray }}
{{- $it := list $ $service }}
{{- $component := dict "app.kubernetes.io/component" $service }}
{{- $metadata := include "gleaner.metadata" (list $ (include "gleaner.nameOf" $it) $component) }}
{{- $own := get $.Values $service }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
  {{- with $own.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: apps/v1
{{- /* The data folder's lock holds on one machine only, and a StatefulSet never runs its Pod on two. */}}
kind: {{ ternary "StatefulSet" "Deployment" (eq $service "run") }}
metadata: {{- $metadata | nindent 2 }}
spec:
  {{- /* A Pod that is refused by Kafka ends within this time, and so stops the rollout. */}}
  minReadySeconds: 15
  selector:
    matchLabels: {{- include "gleaner.selectorOf" $it | nindent 6 }}
  template: {{- include "gleaner.podOf" $it | nindent 4 }}
  {{- if ne $service "run" }}
  replicas: {{ int $own.replicas }}
  progressDeadlineSeconds: {{ add (int $.Values.pods.startupSeconds) 300 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  {{- else }}
  replicas: 1
  serviceName: {{ include "gleaner.serviceOf" $it }}
  {{- /* Otherwise a Pod that never became ready blocks the upgrade that mends it. */}}
  podManagementPolicy: Parallel
  {{- if not $.Values.persistence.existingClaim }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
        labels: {{- include "gleaner.selectorOf" $it | nindent 10 }}
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ $.Values.persistence.size }} } }
        {{- with $.Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "gleaner.metadata" (list $ (include "gleaner.serviceOf" $it) $component) | nindent 2 }}
{{- if (include "gleaner.jobsOf" $service | fromYaml).plans }}
  {{- with $.Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $.Values.service.type }}
  ports: [{ name: http, port: {{ int $.Values.service.port }}, targetPort: http{{ if ($.Values.tls).secret }}, appProtocol: https{{ end }} }]
{{- else }}
spec:
  {{- /* Only for finding the metrics. */}}
  clusterIP: None
  ports: [{ name: http, port: {{ include "gleaner.portOf" $service }}, targetPort: http{{ if ($.Values.tls).secret }}, appProtocol: https{{ end }} }]
{{- end }}
  selector: {{- include "gleaner.selectorOf" $it | nindent 4 }}
{{- if gt (int $own.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- $metadata | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "gleaner.selectorOf" $it | nindent 6 }}
{{- end }}
{{- end }}
