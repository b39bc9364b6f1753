apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* While Postgres is away no pod is ready, which must not block a drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zonedrift.selector" . | nindent 6 }}
