{{- include "zonedrift.validate" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "zonedrift.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "zonedrift.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "zonedrift.serviceAccount" . }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automountToken }}
      {{- /* A Service's variables could pass for ZONEDRIFT_* settings. */}}
      enableServiceLinks: false
      securityContext:
        {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
        {{- mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toYaml | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "zonedrift.selector" . | nindent 14 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "initContainers" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: zonedrift
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args:
            - serve
            - --config=/etc/zonedrift/zonedrift.toml
            - --listen=0.0.0.0:8080
            {{- /* These are not reloaded; as arguments, a change to them replaces the pods. */}}
            {{- range $key, $value := pick .Values.config "log_format" "log_level" "no_auth" }}
            - --{{ kebabcase $key }}={{ $value }}
            {{- end }}
          env:
            {{- range $name, $secret := dict "DATABASE_URL" .Values.database "ZONEDRIFT_API_TOKEN" .Values.apiToken }}
            {{- if $secret.secretName }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef:
                  name: {{ quote $secret.secretName }}
                  key: {{ quote $secret.key }}
            {{- end }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            {{- /* Lets the Service drop the pod before it stops listening. */}}
            preStop:
              sleep: {seconds: 5}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          {{- /* Whole folders, since a file mounted by subPath is never updated. */}}
          volumeMounts:
            - name: config
              mountPath: /etc/zonedrift
              readOnly: true
            {{- range $index, $name := .Values.secretFiles }}
            - name: secret-{{ $index }}
              mountPath: /secrets/{{ $name }}
              readOnly: true
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "zonedrift.name" . }}
        {{- range $index, $name := .Values.secretFiles }}
        - name: secret-{{ $index }}
          secret:
            secretName: {{ quote $name }}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
