groups:
  - name: gatehouse
    rules:
      - alert: GatehouseAbsent
        expr: absent(gatehouse_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Gatehouse replica answers, so writes to the kinds that it guards fail.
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
        expr: sum(gatehouse_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica reconciles, so status is not kept true.
      - alert: GatehouseReconcileErrors
        expr: sum by (kind) (rate(gatehouse_reconciles_total{outcome="error"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Reconciles of {{ $labels.kind }} keep failing."
      - alert: GatehouseCrashes
        expr: gatehouse_rule_crashes_total > 0 or gatehouse_task_restarts_total > 0
        labels: {severity: warning}
        annotations:
          summary: A rule or a background task has crashed in this replica. Its log has the trace.
