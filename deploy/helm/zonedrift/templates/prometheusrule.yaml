{{- if .Values.prometheusRule.enabled }}
{{- /* The operator names the job after the Service. */}}
{{- $release := printf `job=%q, namespace=%q` (include "zonedrift.name" .) .Release.Namespace }}
{{- $file := .Files.Get "files/rules.yaml" | replace `job="zonedrift"` $release | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    {{- range $file.groups }}
    {{- $rules := list }}
    {{- range .rules }}
    {{- if not (has .alert $.Values.prometheusRule.without) }}
    {{- $rules = append $rules . }}
    {{- end }}
    {{- end }}
    - name: {{ .name }}
      rules:
        {{- toYaml $rules | nindent 8 }}
    {{- end }}
{{- end }}
