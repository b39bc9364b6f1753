# promtool test rules deploy/prometheus/rules.test.yaml
rule_files: [../helm/zonedrift/files/rules.yaml]

tests:
  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - {series: 'zonedrift_build_info{job="zonedrift", pod="a"}', values: 1 stale}
      - {series: 'zonedrift_build_info{job="zonedrift", pod="b"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: &firing count by (alertname, destination, kind) (ALERTS{alertstate="firing"})
        eval_time: 17m
        exp_samples: [{labels: '{alertname="ZonedriftDown"}', value: 1}]

  - name: the database is down when no replica reaches it
    interval: 1m
    input_series:
      - &alive {series: 'zonedrift_build_info{job="zonedrift"}', values: 1x120}
      - {series: 'zonedrift_database_up{job="zonedrift", pod="a"}', values: 0x30}
      - {series: 'zonedrift_database_up{job="zonedrift", pod="b"}', values: 1x10 0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 17m
        exp_samples: [{labels: '{alertname="ZonedriftDatabaseDown"}', value: 1}]

  - name: comparing stops after half an hour
    interval: 1m
    input_series:
      - *alive
      - {series: 'zonedrift_last_evaluation_timestamp_seconds{job="zonedrift"}', values: 0+60x30 1800x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: []}
      - expr: *firing
        eval_time: 47m
        exp_samples: [{labels: '{alertname="ZonedriftNotEvaluating"}', value: 1}]

  - name: a job that stays stalled
    interval: 1m
    input_series:
      - *alive
      - {series: 'zonedrift_jobs_stalled{job="zonedrift"}', values: 0x5 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="ZonedriftJobsStalled"}', value: 1}]

  - name: a busy destination is fine, and a failing one is not
    interval: 1m
    input_series:
      - *alive
      - {series: 'zonedrift_outbox_depth{job="zonedrift", destination="busy"}', values: 3x20}
      - {series: 'zonedrift_destination_healthy{job="zonedrift", destination="busy"}', values: 1x20}
      - {series: 'zonedrift_outbox_depth{job="zonedrift", destination="slack"}', values: 3x20}
      - {series: 'zonedrift_destination_healthy{job="zonedrift", destination="slack"}', values: 0x20}
    alert_rule_test:
      - {alertname: ZonedriftAlertsUndelivered, eval_time: 10m, exp_alerts: []}
      - alertname: ZonedriftAlertsUndelivered
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: zonedrift, destination: slack, severity: critical}
            exp_annotations:
              summary: zonedrift cannot deliver to slack
              description: Its alerts are kept and retried. /api/v1/destinations has the error.

  - name: a parked alert is news for an hour
    interval: 1m
    input_series:
      - *alive
      - {series: 'zonedrift_outbox_parked{job="zonedrift", destination="slack"}', values: 0x10 1x110}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ZonedriftAlertsParked", destination="slack"}', value: 1}]
      - {expr: *firing, eval_time: 80m, exp_samples: []}

  - name: two replicas make one alert, and a pending finding none
    interval: 1m
    input_series:
      - *alive
      - {series: 'zonedrift_findings{job="zonedrift", pod="a", status="open", severity="critical", kind="missing"}', values: 1x5}
      - {series: 'zonedrift_findings{job="zonedrift", pod="b", status="open", severity="critical", kind="missing"}', values: 1x5}
      - {series: 'zonedrift_findings{job="zonedrift", pod="a", status="pending", severity="critical", kind="changed"}', values: 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="ZonedriftCriticalFindings", kind="missing"}', value: 1}]
