apiVersion: v1
kind: Service
metadata:
  name: {{ include "zonedrift.name" . }}
  {{- include "zonedrift.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "zonedrift.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
