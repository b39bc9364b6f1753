# Prometheus rules, for a scrape job named zonedrift. The chart puts in its own job and namespace.
groups:
  # What the daemon cannot be relied on to say itself.
  - name: zonedrift-health
    rules:
      - alert: ZonedriftDown
        expr: absent(zonedrift_build_info{job="zonedrift"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of zonedrift can be scraped
          description: Drift may be going unseen. Check the replicas and the scrape job.

      - alert: ZonedriftDatabaseDown
        expr: max by (namespace, job) (zonedrift_database_up{job="zonedrift"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of zonedrift can reach Postgres
          description: Nothing is read or alerted until it is back.

      - alert: ZonedriftNotEvaluating
        expr: |
          time() - max by (namespace, job) (zonedrift_last_evaluation_timestamp_seconds{job="zonedrift"}) > 600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: zonedrift has stopped comparing
          description: Its findings are out of date. Check the logs, and for restarts from lack of memory.

      - alert: ZonedriftJobsStalled
        expr: min by (namespace, job) (zonedrift_jobs_stalled{job="zonedrift"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Some of zonedrift's work is stalled
          description: The member `stalled` of /api/v1/summary has each job, with the cause.

      - alert: ZonedriftConfigRefused
        expr: min by (namespace, job) (zonedrift_config_last_reload_successful{job="zonedrift"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: zonedrift refused its new config
          description: The old one is in use, and a replica that restarts will not come up. The log says why.

      - alert: ZonedriftAlertsUndelivered
        expr: |
          max by (namespace, job, destination) (zonedrift_outbox_depth{job="zonedrift"}) > 0
          and max by (namespace, job, destination) (zonedrift_destination_healthy{job="zonedrift"}) == 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: zonedrift cannot deliver to {{ $labels.destination }}
          description: Its alerts are kept and retried. /api/v1/destinations has the error.

      - alert: ZonedriftAlertsParked
        expr: max by (namespace, job, destination) (delta(zonedrift_outbox_parked{job="zonedrift"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.destination }} rejected an alert of zonedrift"
          description: It will not be sent again. Look through the open findings.

      - alert: ZonedriftThrottled
        expr: |
          sum by (namespace, job, service, account) (rate(zonedrift_throttles_total{job="zonedrift"}[15m]))
          / sum by (namespace, job, service, account) (rate(zonedrift_requests_total{job="zonedrift"}[15m])) > 0.1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service }} throttles zonedrift in {{ $labels.account }}"
          description: Deploys share that quota. Lower the request budget in `limits`.

  # The daemon tells its own destinations of these, in more detail and with regard to silences.
  - name: zonedrift-estate
    rules:
      - alert: ZonedriftCriticalFindings
        expr: |
          max by (namespace, job, kind) (zonedrift_findings{job="zonedrift", status="open", severity="critical"}) > 0
        labels:
          severity: critical
        annotations:
          summary: zonedrift has critical findings of the kind {{ $labels.kind }}
          description: Its dashboard has each one, with the fix.

      - alert: ZonedriftSourcesBlind
        expr: max by (namespace, job) (zonedrift_sources_blind{job="zonedrift"}) > 0
        labels:
          severity: warning
        annotations:
          summary: zonedrift cannot read {{ $value }} of its sources
          description: Drift in them goes unseen. /api/v1/sources has the errors.

      - alert: ZonedriftLocksStuck
        expr: max by (namespace, job) (zonedrift_locks_stuck{job="zonedrift"}) > 0
        labels:
          severity: warning
        annotations:
          summary: A Terraform state has been locked for longer than lock_limit
          description: An apply may have died. /api/v1/sources names the state.
