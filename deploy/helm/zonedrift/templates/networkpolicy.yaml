{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zonedrift.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: http
      from:
        {{- toYaml .Values.networkPolicy.from | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
