{{/*
The Secrets' entries that a service reads, by the name of their file. Each is passed by a `flag` or a `variable`.
A service gets only those that its job needs.
*/}}
{{- define "gleaner.secretsOf" -}}
{{- $root := first . }}{{ $service := last . }}{{ $v := $root.Values }}
{{- $job := include "gleaner.jobsOf" $service | fromYaml }}
{{- $name := include "gleaner.name" $root }}
{{- $all := dict }}
{{- with ($v.tls).secret }}
  {{- $_ := set $all "tls-cert" (dict "from" (dict "secret" . "key" "tls.crt") "flag" "--tls-cert-file") }}
  {{- $_ := set $all "tls-key" (dict "from" (dict "secret" . "key" "tls.key") "flag" "--tls-key-file") }}
{{- end }}
{{- if ne $service "run" }}
  {{- $_ := set $all "kafka-ca" (dict "from" $v.kafka.ca "flag" "--kafka-ca") }}
  {{- $_ := set $all "kafka-cert" (dict "from" $v.kafka.cert "flag" "--kafka-cert") }}
  {{- $_ := set $all "kafka-key" (dict "from" $v.kafka.key "flag" "--kafka-key") }}
  {{- $_ := set $all "kafka-password" (dict "from" $v.kafka.password "variable" "GLEANER_KAFKA_PASSWORD_FILE") }}
  {{- $_ := set $all "kafka-token" (dict "from" (default dict $v.kafka.token) "variable" "GLEANER_KAFKA_TOKEN_FILE") }}
{{- end }}
{{- if ne $service "watcher" }}
  {{- $_ := set $all "database-url" (dict "from" $v.database.urlFrom "variable" "GLEANER_DATABASE_URL_FILE") }}
  {{- $_ := set $all "database-password" (dict "from" $v.database.password "variable" "GLEANER_DATABASE_PASSWORD_FILE") }}
  {{- $_ := set $all "database-ca" (dict "from" $v.database.ca "flag" "--database-ca") }}
{{- end }}
{{- if $job.plans }}
  {{- $token := ternary $v.access.token (dict "secret" (print $name "-token") "key" "token") (ne $v.access.token.secret "") }}
  {{- $_ := set $all "token" (dict "from" $token "variable" "GLEANER_TOKEN_FILE") }}
  {{- $_ := set $all "tokens.yaml" (dict "from" $v.access.tokens "flag" "--tokens") }}
  {{- $_ := set $all "auth-kubeconfig" (dict "from" $v.access.kubernetes.kubeconfig "flag" "--auth-kubeconfig") }}
  {{- $_ := set $all "webhook-url" (dict "from" $v.notifications.webhook.url "variable" "GLEANER_WEBHOOK_URL_FILE") }}
  {{- $_ := set $all "webhook-secret" (dict "from" $v.notifications.webhook.signingKey "variable" "GLEANER_WEBHOOK_SECRET_FILE") }}
  {{- $_ := set $all "receivers.yaml" (dict "from" (default dict $v.notifications.receivers) "flag" "--receivers") }}
  {{- $_ := set $all "oidc-client-secret" (dict "from" (default dict ($v.access.oidc).clientSecret) "variable" "GLEANER_OIDC_CLIENT_SECRET_FILE") }}
  {{- $_ := set $all "oidc-ca" (dict "from" (default dict ($v.access.oidc).ca) "variable" "NODE_EXTRA_CA_CERTS") }}
{{- end }}
{{- if or $job.watches $job.executes }}
  {{- $key := $v.backups.key }}
  {{- /* The generated Secret exists only where this release has an executor. */}}
  {{- if and (eq (include "gleaner.who" (list $root "executes")) "executor") (not $key.secret) }}{{ $key = dict "secret" (print $name "-backup-key") "key" "backup-key" }}{{ end }}
  {{- $_ := set $all "backup-key" (dict "from" $key "variable" "GLEANER_BACKUP_KEY_FILE") }}
{{- end }}
{{- if $job.executes }}
  {{- $_ := set $all "old-backup-keys" (dict "from" $v.backups.oldKeys "variable" "GLEANER_OLD_BACKUP_KEYS_FILE") }}
{{- end }}
{{- range $file, $each := $all }}{{ if not $each.from.secret }}{{ $_ := unset $all $file }}{{ end }}{{ end }}
{{- toYaml $all }}
{{- end -}}

{{/* Takes (list FLAG VALUE...), and leaves out what is empty, so that the command's own default holds. */}}
{{- define "gleaner.flag" -}}
{{- range rest . }}{{ if . }}
- {{ printf "%s=%s" (first $) . | quote }}
{{- end }}{{ end }}
{{- end -}}

{{- define "gleaner.argsOf" -}}
{{- $service := last . }}{{ $v := (first .).Values }}
{{- $job := include "gleaner.jobsOf" $service | fromYaml -}}
- {{ $service }}
{{- include "gleaner.flag" (list "--listen" (print $v.listenHost ":" (include "gleaner.portOf" $service))) }}
{{- include "gleaner.flag" (list "--log-level" $v.logLevel) }}

{{- if ne $service "run" }}{{ with $v.kafka }}
  {{- include "gleaner.flag" (list "--brokers" (join "," .brokers)) }}
  {{- include "gleaner.flag" (list "--topic-prefix" .topicPrefix) }}
  {{- include "gleaner.flag" (list "--kafka-sasl" .sasl) }}
  {{- include "gleaner.flag" (list "--kafka-username" .username) }}
  {{- include "gleaner.flag" (list "--kafka-token-command" .tokenCommand) }}
  {{- include "gleaner.flag" (list "--kafka-token-url" .tokenUrl) }}
  {{- include "gleaner.flag" (list "--kafka-token-scope" .tokenScope) }}
  {{- range $name, $value := .saslExtensions }}
    {{- include "gleaner.flag" (list "--kafka-sasl-extension" (print $name "=" $value)) }}
  {{- end }}
  {{- include "gleaner.flag" (list "--kafka-request-timeout" .requestTimeout) }}
  {{- include "gleaner.flag" (list "--kafka-session-timeout" .sessionTimeout) }}
  {{- if or .tls .ca.secret .cert.secret }}
- --kafka-tls
  {{- end }}
{{- end }}{{ end }}

{{- if ne $service "watcher" }}{{ include "gleaner.flag" (list "--database-url" $v.database.url) }}{{ end }}

{{- if ne $service "planner" }}{{ with $v.clusters }}
  {{- if not .kubeconfigSecret }}
    {{- include "gleaner.flag" (list "--cluster-name" .name) }}
  {{- else }}
- --kubeconfig=/etc/gleaner/kubeconfigs
    {{- if .contexts }}
      {{- include "gleaner.flag" (concat (list "--context" (ternary .name "" .local)) .contexts) }}
    {{- else }}
- --all-contexts
    {{- end }}
  {{- end }}
{{- end }}{{ end }}

{{- if $job.plans }}
  {{- with $v.policies }}
    {{- include "gleaner.flag" (list "--policy" (and (or .inline .windows) "/etc/gleaner/policies") (and .configMap "/etc/gleaner/more-policies")) }}
    {{- include "gleaner.flag" (prepend .packs "--pack") }}
    {{- include "gleaner.flag" (list "--pack-mode" .packMode) }}
    {{- include "gleaner.flag" (prepend .packClusters "--pack-clusters") }}
    {{- include "gleaner.flag" (list "--pack-owner-cluster" .packOwnerCluster) }}
    {{- include "gleaner.flag" (list "--policy-cluster" .cluster) }}
  {{- end }}
  {{- include "gleaner.flag" (list "--keep-events" $v.keep.events) }}
  {{- include "gleaner.flag" (list "--keep-unlinked" $v.keep.unlinked) }}
  {{- include "gleaner.flag" (list "--keep-audit" $v.keep.audit) }}
  {{- include "gleaner.flag" (list "--webhook-format" $v.notifications.webhook.format) }}
  {{- include "gleaner.flag" (list "--auth-context" $v.access.kubernetes.context) }}
  {{- include "gleaner.flag" (list "--auth-audience" $v.access.kubernetes.audience) }}
  {{- include "gleaner.flag" (list "--console-url" $v.consoleUrl) }}
  {{- with $v.access.oidc }}
    {{- include "gleaner.flag" (list "--oidc-issuer-url" .issuerUrl) }}
    {{- include "gleaner.flag" (list "--oidc-client-id" .clientId) }}
    {{- include "gleaner.flag" (list "--oidc-scopes" (join "," .scopes)) }}
    {{- include "gleaner.flag" (list "--oidc-username-claim" .usernameClaim) }}
    {{- include "gleaner.flag" (list "--oidc-groups-claim" .groupsClaim) }}
    {{- include "gleaner.flag" (list "--oidc-session-length" .sessionLength) }}
  {{- end }}
  {{- if $v.access.kubernetes.enabled }}
- --kubernetes-auth
  {{- end }}
{{- end }}

{{- if eq $service "run" }}{{ include "gleaner.flag" (list "--max-database-size" $v.persistence.maxDatabaseSize) }}{{ end }}

{{- if $job.executes }}
  {{- include "gleaner.flag" (list "--keep-backups" $v.keep.backups) }}
  {{- include "gleaner.flag" (list "--kubernetes-events" (ternary "" "off" $v.notifications.kubernetesEvents)) }}
{{- end }}

{{- range $file, $each := include "gleaner.secretsOf" . | fromYaml }}{{ with $each.flag }}
- {{ . }}=/etc/gleaner/secrets/{{ $file }}
{{- end }}{{ end }}
{{- range (get $v $service).extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{/* GLEANER_DATA_DIR and GLEANER_SERVER also serve a `kubectl exec ... -- gleaner status`. */}}
{{- define "gleaner.envOf" -}}
{{- $service := last . }}{{ $v := (first .).Values -}}
- { name: HOME, value: /tmp }
{{- if eq $service "run" }}
- { name: GLEANER_DATA_DIR, value: /data/gleaner }
{{- else if eq $service "planner" }}
- { name: GLEANER_SERVER, value: '{{ include "gleaner.scheme" (first .) }}://127.0.0.1:{{ include "gleaner.portOf" $service }}' }
  {{- if ($v.tls).secret }}
- { name: GLEANER_SERVER_CA, value: /etc/gleaner/secrets/tls-cert }
  {{- end }}
{{- end }}
{{- if and (ne $service "run") $v.kafka.tokenAudience }}
- { name: GLEANER_KAFKA_TOKEN_FILE, value: /etc/gleaner/kafka-account/token }
{{- end }}
{{- range $file, $each := include "gleaner.secretsOf" . | fromYaml }}{{ with $each.variable }}
- { name: {{ . }}, value: /etc/gleaner/secrets/{{ $file }} }
{{- end }}{{ end }}
{{- with (get (first .).Values $service).extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}
