# The series of a `gatehouse sync` Deployment have the label `sync`, and the webhook's have none.
groups:
  - name: gatehouse
    rules:
      - alert: GatehouseDown
        expr: absent(gatehouse_ready{sync=""} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Gatehouse replica is ready, so writes to the kinds that it guards fail.
      - alert: GatehouseUnreachable
        # Under failurePolicy Fail the API server counts a rejection, and under Ignore a write that it let through.
        expr: >-
          sum(rate(apiserver_admission_webhook_rejection_count{name=~".*[.]gatehouse[.]internal", error_type="calling_webhook_error"}[5m])) > 0
          or sum(rate(apiserver_admission_webhook_fail_open_count{name=~".*[.]gatehouse[.]internal"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server cannot call Gatehouse, so writes fail or go unchecked. Look at the network path and the caBundle.
      - alert: GatehouseFailingRequests
        expr: sum(rate(gatehouse_admission_requests_total{outcome=~"error|shed"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Gatehouse cannot read namespaces, or is overloaded.
      - alert: GatehouseSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(gatehouse_admission_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One call in a hundred takes over a second, of the five that the API server waits.
      - alert: GatehouseCacheStale
        expr: gatehouse_cache_age_seconds > 180
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} cache has not heard from the API server, and may be out of date."
      - alert: GatehouseCertificateExpiring
        expr: (gatehouse_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The served certificate expires within a week, so its renewal is not working.
      - alert: GatehouseNoLeader
        expr: sum by (sync) (gatehouse_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No replica{{ with $labels.sync }} of sync {{ . }}{{ end }} reconciles, so status is not kept true."
      - alert: GatehouseReconcileErrors
        expr: sum by (kind, sync) (rate(gatehouse_reconciles_total{outcome="error"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Reconciles of {{ $labels.kind }} keep failing."
      - alert: GatehouseCrashes
        expr: >-
          increase(gatehouse_rule_crashes_total[1h]) > 0
          or (gatehouse_rule_crashes_total unless gatehouse_rule_crashes_total offset 1h)
          or increase(gatehouse_task_restarts_total[1h]) > 0
          or (gatehouse_task_restarts_total unless gatehouse_task_restarts_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: A rule or a background task has crashed within the last hour. Its log has the trace.
      - alert: GatehouseExceptionLapsed
        expr: max by (exception, reason) (gatehouse_exception_lapsed) == 1
        labels: {severity: info}
        annotations:
          summary: "Exception {{ $labels.exception }} ({{ $labels.reason }}) has lapsed. Remove it, or give it a later date."
