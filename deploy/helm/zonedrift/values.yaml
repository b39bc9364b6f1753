# Required: image.repository, database.secretName, apiToken.secretName, and a state in config.
# The chart makes no Secret. See examples/ and docs/deploying.md.

image:
  # A released chart sets this. From a checkout, build deploy/Dockerfile.
  repository: ""
  # The chart's appVersion if empty. TAG@sha256:… pins a digest.
  tag: ""
imagePullSecrets: []

# The URL of Postgres. The key's default is CloudNativePG's.
database:
  secretName: ""
  key: uri

# The token for the dashboard and the API. It may write.
apiToken:
  secretName: ""
  key: token

# zonedrift.toml, as YAML. A change is reloaded without a restart.
config:
  log_format: json
  # from: ["s3://states/**/*.tfstate"]

# Secrets to mount as /secrets/NAME/KEY, for `{file: …}` in config. These are reloaded too.
secretFiles: []

# Variables, such as SLACK_WEBHOOK_URL. They are read only at start.
env: []
envFrom: []

replicas: 2

# The limit has room for a million records, of which few have drifted.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 768Mi

serviceAccount:
  create: true
  # Named as the Deployment if empty.
  name: ""
  annotations: {}
  # Only the kubernetes state backend needs it; IRSA and Workload Identity do not.
  automountToken: false

ingress:
  enabled: false
  # https://HOST is also the default of config.public_url.
  host: ""
  className: ""
  tlsSecretName: ""
  annotations: {}

networkPolicy:
  enabled: false
  # Who may connect. Add the ingress controller and Prometheus, if they are in other namespaces.
  from:
    - podSelector: {}
  # Unrestricted if empty. Rules must allow DNS, Postgres, backends, clouds and destinations.
  egress: []

# These two need the Prometheus Operator, and the labels by which it selects them.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  # Alerts of files/rules.yaml to leave out.
  without: []

# For a terraform_dir; see examples/git-sync.yaml. The mounts are the daemon's.
initContainers: []
volumes: []
volumeMounts: []

podLabels: {}
podAnnotations: {}
# Set these to null where the cluster assigns ids, as OpenShift does.
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
nodeSelector: {}
tolerations: []
affinity: {}
