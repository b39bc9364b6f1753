{{- $config := deepCopy .Values.config }}
{{- include "zonedrift.restoreIntegers" $config }}
{{- if and .Values.ingress.enabled (not $config.public_url) }}
{{- $_ := set $config "public_url" (print "https://" .Values.ingress.host) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
data:
  zonedrift.toml: |
    {{- toToml $config | trim | nindent 4 }}
