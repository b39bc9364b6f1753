{{- define "zonedrift.name" -}}
{{- $name := contains "zonedrift" .Release.Name | ternary .Release.Name (print .Release.Name "-zonedrift") -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "zonedrift.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "zonedrift.name" .) -}}
{{- end }}

{{- define "zonedrift.selector" -}}
app.kubernetes.io/name: zonedrift
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Ends with the labels, so that a caller can add to them. */}}
{{- define "zonedrift.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "zonedrift.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
  helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Helm reads every number as a float, and the daemon refuses 2.0 for 2. Changes its argument. */}}
{{- define "zonedrift.restoreIntegers" -}}
{{- $parent := . -}}
{{- range $key, $value := . -}}
  {{- if or (kindIs "map" $value) (kindIs "slice" $value) -}}
    {{- include "zonedrift.restoreIntegers" $value -}}
  {{- else if and (kindIs "map" $parent) (kindIs "float64" $value) (eq $value (floor $value)) -}}
    {{- $_ := set $parent $key (int64 $value) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* What would otherwise show only as a pod that does not start. */}}
{{- define "zonedrift.validate" -}}
{{- $config := .Values.config -}}
{{- $problems := list -}}
{{- if not .Values.image.repository -}}
  {{- $problems = append $problems "Set image.repository to an image built from deploy/Dockerfile." -}}
{{- end -}}
{{- if not (or .Values.database.secretName $config.database_url) -}}
  {{- $problems = append $problems "Set database.secretName to a Secret that holds the URL of Postgres." -}}
{{- end -}}
{{- if not (or .Values.apiToken.secretName ($config.api).token $config.no_auth) -}}
  {{- $problems = append $problems "Set apiToken.secretName to a Secret that holds a token, or list tokens in config.api.token." -}}
{{- end -}}
{{- if not (or $config.from $config.state) -}}
  {{- $problems = append $problems "Name the Terraform states in config.from or config.state." -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) -}}
  {{- $problems = append $problems "Set ingress.host." -}}
{{- end -}}
{{- if and .Values.prometheusRule.enabled (not .Values.serviceMonitor.enabled) -}}
  {{- $problems = append $problems "Set serviceMonitor.enabled: the alert rules select what it scrapes." -}}
{{- end -}}
{{- with $problems -}}
  {{- prepend . "" | join "\n- " | fail -}}
{{- end -}}
{{- end }}
