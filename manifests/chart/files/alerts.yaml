# Prometheus alert rules. Each alert has an entry in docs/runbook.md.
# For the Prometheus Operator, this file is the spec of a PrometheusRule.
groups:
  - name: keelhook
    rules:
      - alert: KeelhookDown
        expr: absent(keelhook_config_reload_ok)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Keelhook replica is being scraped, so guarded writes are likely to fail.

      - alert: KeelhookSingleReplica
        expr: count(keelhook_config_reload_ok) < 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Only one Keelhook replica is running.

      - alert: KeelhookUnreachable
        expr: |
          sum by (name) (rate(apiserver_admission_webhook_rejection_count{
            name=~".+[.]keelhook[.]io", error_type="calling_webhook_error"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses writes because it cannot call {{ $labels.name }}.

      # The API server makes a series at its first failure, where increase() would see no rise.
      - alert: KeelhookFailedOpen
        expr: |
          sum by (name) (
            (apiserver_admission_webhook_fail_open_count{name=~".+[.]keelhook[.]io"}
              unless apiserver_admission_webhook_fail_open_count offset 15m)
            or increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]keelhook[.]io"}[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Writes went through unchecked, because {{ $labels.name }} did not answer.

      - alert: KeelhookConversionsFailing
        expr: sum(rate(keelhook_conversion_failures_total[5m])) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: Keelhook cannot convert an object, so every list that holds it fails.

      # Only the API server knows of calls that never arrived. It does not say whose they were.
      - alert: KeelhookConverterUnreachable
        expr: |
          sum by (crd_name) (rate(apiserver_crd_conversion_webhook_duration_seconds_count{
            crd_name=~"metal3[a-z]+[.]infrastructure[.]cluster[.]x-k8s[.]io", succeeded="false"}[5m])) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: The API server's calls to the converter of {{ $labels.crd_name }} fail.

      - alert: KeelhookCertificateExpiring
        expr: min(keelhook_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Keelhook's certificate was not renewed, and expires within 14 days.

      - alert: KeelhookErrors
        expr: sum by (route) (rate(keelhook_admissions_total{verdict="error"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Keelhook fails to reach a verdict on /{{ $labels.route }}.

      - alert: KeelhookSlow
        expr: |
          histogram_quantile(0.99,
            sum by (route, le) (rate(keelhook_request_duration_seconds_bucket[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred to /{{ $labels.route }} takes over a second.

      - alert: KeelhookWatchUnhealthy
        expr: min by (kind) (keelhook_watch_healthy) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Keelhook cannot watch {{ $labels.kind }}.

      - alert: KeelhookConfigurationInvalid
        expr: min(keelhook_config_reload_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Keelhook's configuration is invalid, so the replicas judge by the last good one.

      - alert: KeelhookNotesLeftOut
        expr: sum(increase(keelhook_notes_left_out_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: An object's annotations are too large to hold what its other version lacks.
