{{- /* values.schema.json checks each value by itself. What depends on another is checked here, where it can be worded. */}}
{{- $v := .Values }}
{{- $services := include "gleaner.services" . | fromYamlArray }}
{{- $webhook := $v.notifications.webhook }}
{{- $identities := $v.access.kubernetes }}
{{- $oidc := default dict $v.access.oidc }}
{{- $oauth := eq $v.kafka.sasl "oauthbearer" }}
{{- $tokens := compact (list ($v.kafka.token).secret $v.kafka.tokenAudience $v.kafka.tokenCommand $v.kafka.tokenUrl) }}
{{- $faults := dict
  "the shape single uses no Kafka; set shape to fleet or pair, or remove kafka.brokers"
    (and (eq $v.shape "single") $v.kafka.brokers)
  "this shape needs Kafka; set kafka.brokers to a list of HOST:PORT"
    (and (ne $v.shape "single") (not $v.kafka.brokers))
  "the planner and the executor need Postgres; set database.url or database.urlFrom.secret"
    (and (or (has "planner" $services) (has "executor" $services)) (not $v.database.url) (not $v.database.urlFrom.secret))
  "no service has a replica; give one some"
    (not $services)
  "database.url and database.urlFrom.secret are both set; keep one"
    (and $v.database.url $v.database.urlFrom.secret)
  "database.url is not a Postgres URL; write it as postgres://USER@HOST/DATABASE"
    (and $v.database.url (not (regexMatch "^postgres(ql)?://" $v.database.url)))
  "database.url holds a password, which the Pod's spec would show; use database.password.secret or database.urlFrom.secret"
    (regexMatch "^[^/]*//[^/@]*:.*@|[?&]password=" $v.database.url)
  "database.password and database.ca need a server; set database.url"
    (and (or $v.database.password.secret $v.database.ca.secret) (not $v.database.url) (not $v.database.urlFrom.secret))
  "SASL needs all of kafka.sasl, kafka.username and kafka.password.secret; set the rest"
    (and (not $oauth) (has (len (compact (list $v.kafka.sasl $v.kafka.username $v.kafka.password.secret))) (list 1 2)))
  "oauthbearer needs one of kafka.token.secret, tokenAudience, tokenCommand and tokenUrl; set just one"
    (and $oauth (ne (len $tokens) 1))
  "Kafka's token settings and saslExtensions are for oauthbearer; set kafka.sasl to it"
    (and (not $oauth) (or $tokens $v.kafka.tokenScope $v.kafka.saslExtensions))
  "with oauthbearer, kafka.tokenUrl, username and password.secret go together; set all three, or none and no tokenScope"
    (and $oauth (or (has (len (compact (list $v.kafka.tokenUrl $v.kafka.username $v.kafka.password.secret))) (list 1 2)) (and $v.kafka.tokenScope (not $v.kafka.tokenUrl))))
  "tls.serverName is for a certificate; set tls.secret"
    (and ($v.tls).serverName (not ($v.tls).secret))
  "a client certificate needs both kafka.cert.secret and kafka.key.secret; set the other"
    (ne (empty $v.kafka.cert.secret) (empty $v.kafka.key.secret))
  "a pair's cluster needs a name of its own in the fleet; set clusters.name"
    (and (eq $v.shape "pair") $v.clusters.local (eq $v.clusters.name "in-cluster"))
  "there is no cluster to look after; set clusters.kubeconfigSecret, or clusters.local to true"
    (and (without $services "planner") (not $v.clusters.local) (not $v.clusters.kubeconfigSecret))
  "clusters.contexts chooses from kubeconfigs; set clusters.kubeconfigSecret"
    (and $v.clusters.contexts (not $v.clusters.kubeconfigSecret))
  "policies.packMode, packClusters and packOwnerCluster apply only to packs that you name; set policies.packs"
    (and (or $v.policies.packMode $v.policies.packClusters $v.policies.packOwnerCluster) (not $v.policies.packs))
  "policies.windows has no policy to hold, and would turn the default packs off; set policies.packs, inline, configMap or cluster"
    (and $v.policies.windows (not (or $v.policies.packs $v.policies.inline $v.policies.configMap $v.policies.cluster)))
  "policies.cluster names a cluster that this Pod does not watch; set it to clusters.name, or set clusters.kubeconfigSecret"
    (and (eq $v.shape "single") $v.policies.cluster (not (include "gleaner.holdsPolicies" .)) (not $v.clusters.kubeconfigSecret))
  "policies, access and the webhook belong to the planner, and this release has none; set them on the fleet's release"
    (and (not (include "gleaner.who" (list . "plans"))) (or $v.policies.packs $v.policies.inline $v.policies.windows $v.policies.configMap $identities.enabled $v.access.token.secret $v.access.tokens.secret $webhook.url.secret ($v.notifications.receivers).secret $oidc.issuerUrl))
  "rbac.delete widens the chart's own role, which is not in use; remove it, or set rbac.create and clusters.local and no rbac.executorRole"
    (and $v.rbac.delete (or $v.rbac.executorRole (not $v.rbac.create) (not $v.clusters.local)))
  "access.kubernetes has settings but is off; set access.kubernetes.enabled to true"
    (and (or $identities.kubeconfig.secret $identities.context $identities.audience) (not $identities.enabled))
  "access.kubernetes.context chooses from a kubeconfig; set access.kubernetes.kubeconfig.secret"
    (and $identities.context (not $identities.kubeconfig.secret))
  "access.oidc has settings but no provider; set access.oidc.issuerUrl"
    (and (or $oidc.clientId ($oidc.clientSecret).secret ($oidc.ca).secret $oidc.scopes $oidc.usernameClaim $oidc.groupsClaim $oidc.sessionLength) (not $oidc.issuerUrl))
  "signing in at a provider needs all of access.oidc.clientId, consoleUrl and access.tokens.secret, whose file lists the groups; set the rest"
    (and $oidc.issuerUrl (not (and $oidc.clientId $v.consoleUrl $v.access.tokens.secret)))
  "the webhook has no address; set notifications.webhook.url.secret"
    (and (or $webhook.format $webhook.signingKey.secret) (not $webhook.url.secret))
}}
{{- $found := list }}
{{- range $message, $holds := $faults }}{{ if $holds }}{{ $found = append $found $message }}{{ end }}{{ end }}
{{- if $found }}{{ fail (print "\n- " (join "\n- " $found)) }}{{ end }}
