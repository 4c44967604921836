{{- /* With --kubeconfig the command passes over the Pod's own credentials, so they join the folder as one more file. */}}
{{- if and .Values.clusters.local .Values.clusters.kubeconfigSecret }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "gleaner.metadata" (list . (print (include "gleaner.name" .) "-local-cluster") dict) | nindent 2 }}
data:
  gleaner-local-cluster.yaml: |
    apiVersion: v1
    kind: Config
    clusters:
      - name: gleaner-local-cluster
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: gleaner-local-cluster
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    contexts:
      - name: {{ quote .Values.clusters.name }}
        context: { cluster: gleaner-local-cluster, user: gleaner-local-cluster }
{{- end }}
