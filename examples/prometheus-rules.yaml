# Alert rules for Prometheus. They expect the scrape job to be called "hookhold".
# Every node reports the same install-wide numbers, so those are taken with max, and not summed.
# The rules by source and destination need a scrape with a key: see docs/metrics.md.
groups:
  - name: hookhold
    rules:
      # Hookhold cannot raise the first five itself.
      - alert: HookholdDown
        expr: up{job="hookhold"} == 0 or absent(up{job="hookhold"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A Hookhold node does not answer.
      - alert: HookholdStoreUnavailable
        expr: hookhold_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database."
      - alert: HookholdRefusingRequests
        expr: increase(hookhold_ingest_requests_total{status="503"}[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has answered senders with 503. Some providers never retry."
      - alert: HookholdEventsNotAdmitted
        expr: max(hookhold_oldest_pending_event_age_seconds) > 300
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Events are stored but not checked. Is a node with the deliver role running?
      - alert: HookholdNotificationsStuck
        expr: max(hookhold_notifications_waiting) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: A channel is not taking notifications. `hookhold channels list` says why.
      - alert: HookholdAlertOpen
        expr: max by (kind) (hookhold_alerts_open) > 0
        labels: { severity: warning }
        annotations:
          summary: "An alert of the kind {{ $labels.kind }} is open. `hookhold alerts list` says what to do."
      - alert: HookholdSenderRefused
        expr: sum by (workspace, source, status) (increase(hookhold_source_refusals_total{status=~"503|closed"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Senders to {{ $labels.source }} in {{ $labels.workspace }} were turned away ({{ $labels.status }}). Some providers never retry."
      - alert: HookholdSenderThrottled
        expr: sum by (workspace, source) (increase(hookhold_source_refusals_total{status="429"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} in {{ $labels.workspace }} answers 429: it is paused, or at a limit. `hookhold alerts list` says which."
      - alert: HookholdSenderTooLarge
        expr: sum by (workspace, source) (increase(hookhold_source_refusals_total{status="413"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} in {{ $labels.workspace }} was sent a body over HOOKHOLD_MAX_BODY_BYTES, and did not store it."
      - alert: HookholdArchivedSourceInUse
        expr: sum by (workspace, source) (increase(hookhold_source_refusals_total{status="404"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} in {{ $labels.workspace }} is archived, and a sender still posts to it. `hookhold alerts list` has more."
      - alert: HookholdDestinationFailing
        expr: max by (workspace, destination) (hookhold_destination_failing) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No attempt to {{ $labels.destination }} in {{ $labels.workspace }} has succeeded for 5 minutes."
      - alert: HookholdSlowAnswers
        expr: histogram_quantile(0.99, rate(hookhold_ingest_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} takes over a second to answer senders."
      - alert: HookholdDiskFilling
        expr: predict_linear(hookhold_disk_free_bytes[6h], 86400) < hookhold_disk_reserve_bytes
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "At this rate, the disk of {{ $labels.instance }} is full within a day."
