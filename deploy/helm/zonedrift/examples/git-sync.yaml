# Values that keep a checkout beside the daemon, so that it honours ignore_changes.
config:
  state:
    - from: s3://states/envs/*/dns.tfstate
      terraform_dir: /git/current/{dir}

volumes:
  - name: git
    emptyDir: {}
  - name: git-tmp
    emptyDir: {}
volumeMounts:
  - {name: git, mountPath: /git, readOnly: true}

initContainers:
  - name: git-sync
    # Replace this with where you pull github.com/kubernetes/git-sync from.
    image: git-sync:v4.4.0
    # A sidecar. Its probe holds the daemon back until the first checkout is there.
    restartPolicy: Always
    startupProbe:
      httpGet: {path: /, port: 8081}
      periodSeconds: 2
      failureThreshold: 150
    args:
      - --repo=https://git.example.com/platform/infra
      - --ref=main
      - --root=/git
      - --link=current
      - --period=60s
      - --max-failures=-1
      - --http-bind=:8081
    envFrom:
      # GITSYNC_USERNAME and GITSYNC_PASSWORD.
      - secretRef: {name: git-sync}
    volumeMounts:
      - {name: git, mountPath: /git}
      - {name: git-tmp, mountPath: /tmp}
    resources:
      requests: {cpu: 10m, memory: 64Mi}
      limits: {memory: 256Mi}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
