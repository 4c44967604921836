{{/* The volumes under /etc/gleaner, by name. Whole folders, since the kubelet never updates a subPath. */}}
{{- define "gleaner.foldersOf" -}}
{{- $root := first . }}{{ $service := last . }}{{ $v := $root.Values }}
{{- with include "gleaner.secretsOf" . | fromYaml }}
secrets:
  projected:
    defaultMode: 288 # 0440
    sources:
      {{- range $file, $each := . }}
      - secret:
          name: {{ quote $each.from.secret }}
          items: [{ key: {{ quote $each.from.key }}, path: {{ $file }} }]
      {{- end }}
{{- end }}
{{- if and (ne $service "run") $v.kafka.tokenAudience }}
kafka-account:
  projected:
    defaultMode: 288
    sources:
      - serviceAccountToken: { audience: {{ quote $v.kafka.tokenAudience }}, path: token }
{{- end }}
{{- if and (ne $service "planner") $v.clusters.kubeconfigSecret }}
kubeconfigs:
  projected:
    defaultMode: 288
    sources:
      - secret: { name: {{ quote $v.clusters.kubeconfigSecret }} }
      {{- if $v.clusters.local }}
      - configMap: { name: {{ include "gleaner.name" $root }}-local-cluster }
      {{- end }}
{{- end }}
{{- if (include "gleaner.jobsOf" $service | fromYaml).plans }}
{{- if or $v.policies.inline $v.policies.windows }}
policies:
  configMap: { name: {{ include "gleaner.name" $root }}-policies }
{{- end }}
{{- with $v.policies.configMap }}
more-policies:
  configMap: { name: {{ quote . }} }
{{- end }}
{{- end }}
{{- end -}}

{{- define "gleaner.podOf" -}}
{{- $root := first . }}{{ $service := last . }}{{ $v := $root.Values }}{{ $own := get $v $service }}
{{- $folders := include "gleaner.foldersOf" . | fromYaml }}
{{- $reviews := and (has $service (list "run" "planner")) $v.access.kubernetes.enabled (not $v.access.kubernetes.kubeconfig.secret) -}}
metadata:
  labels: {{- merge (include "gleaner.selectorOf" . | fromYaml) $v.pods.labels | toYaml | nindent 4 }}
  {{- with $v.pods.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "gleaner.nameOf" . }}
  automountServiceAccountToken: {{ or $reviews (and (ne $service "planner") $v.clusters.local) }}
  {{- /* A Service named gleaner-* would set GLEANER_* variables. */}}
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ int $v.pods.terminationGracePeriodSeconds }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
    fsGroupChangePolicy: OnRootMismatch
    {{- with $v.pods.user }}
    runAsUser: {{ int . }}
    runAsGroup: {{ int . }}
    fsGroup: {{ int . }}
    {{- end }}
  {{- with $v.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick $v.pods "nodeSelector" "tolerations" "affinity" "priorityClassName" }}{{ if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}{{ end }}
  {{- if ne $service "run" }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "gleaner.selectorOf" . | nindent 10 }}
  {{- end }}
  containers:
    - name: gleaner
      {{- with $v.image }}
      image: {{ print .repository (ternary (print "@" .digest) (print ":" (default $root.Chart.AppVersion .tag)) (ne .digest "")) | quote }}
      imagePullPolicy: {{ .pullPolicy }}
      {{- end }}
      args: {{- include "gleaner.argsOf" . | nindent 8 }}
      env: {{- include "gleaner.envOf" . | nindent 8 }}
      ports:
        - { name: http, containerPort: {{ include "gleaner.portOf" $service }} }
      {{- /*
      Not /readyz, which waits for Kafka, the planner and the first lists. That would stall a rollout on what no Pod can
      mend, and take the API, and so `gleaner pause`, out of its Service just when it is needed.
      */}}
      startupProbe:
        httpGet: { path: /healthz, port: http, scheme: {{ include "gleaner.scheme" $root | upper }} }
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: {{ div (int $v.pods.startupSeconds) 5 }}
      readinessProbe:
        httpGet: { path: /healthz, port: http, scheme: {{ include "gleaner.scheme" $root | upper }} }
        periodSeconds: 10
        timeoutSeconds: 10
        failureThreshold: 6
      {{- /* Patient, since a large batch can keep the process busy for seconds. */}}
      livenessProbe:
        httpGet: { path: /healthz, port: http, scheme: {{ include "gleaner.scheme" $root | upper }} }
        periodSeconds: 30
        timeoutSeconds: 20
        failureThreshold: 10
      {{- with $own.resources }}
      resources: {{- toYaml . | nindent 8 }}
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if eq $service "run" }}
        - { name: data, mountPath: /data }
        {{- end }}
        {{- range $name, $_ := $folders }}
        - { name: {{ $name }}, mountPath: /etc/gleaner/{{ $name }}, readOnly: true }
        {{- end }}
        {{- with $own.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- /* For the caches of kubeconfigs' exec plugins, for what a `kubectl exec` writes, and for the temporary files of replays. */}}
    - { name: tmp, emptyDir: { sizeLimit: {{ ternary "5Gi" "256Mi" (has $service (list "run" "planner")) }} } }
    {{- if and (eq $service "run") $v.persistence.existingClaim }}
    - { name: data, persistentVolumeClaim: { claimName: {{ quote $v.persistence.existingClaim }} } }
    {{- end }}
    {{- range $name, $source := $folders }}
    - name: {{ $name }}
      {{- toYaml $source | nindent 6 }}
    {{- end }}
    {{- with $own.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}
