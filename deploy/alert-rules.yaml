# Prometheus rules. docs/operations.md says what to do about each.
groups:
  - name: stancestream
    rules:
      - alert: StancestreamNotReady
        expr: stancestream_ready == 0 or stancestream_namespace_readable == 0
        for: 10m
        annotations: {summary: "{{ $labels.instance }} is getting no work done"}
      - alert: StancestreamUnwatched
        expr: absent(stancestream_namespace_readable)
        for: 10m
        annotations: {summary: "No serve process is being scraped"}
      - alert: StancestreamNoWorkers
        expr: stancestream_workers == 0
        for: 5m
        annotations: {summary: "No worker is running"}
      - alert: StancestreamStoreBehind
        expr: stancestream_unstored_events > 10000 and deriv(stancestream_unstored_events[15m]) >= 0
        for: 15m
        annotations: {summary: "Events pile up in Kafka, whose retention will drop them"}
      - alert: StancestreamJudgingBehind
        expr: stancestream_backlog_seconds > 1800 and deriv(stancestream_backlog_comments[30m]) >= 0
        for: 15m
        annotations: {summary: "The backlog of {{ $labels.target }} is not shrinking"}
      - alert: StancestreamFailing
        expr: sum(rate(stancestream_failures_total[15m])) > 0.05 * sum(rate(stancestream_stage_items_total{stage="judge"}[15m]))
        for: 15m
        annotations: {summary: "Over one comment in twenty cannot be judged"}
      - alert: StancestreamSourceDown
        expr: stancestream_source_up == 0
        for: 10m
        annotations: {summary: "{{ $labels.source }} {{ $labels.community }} is not delivering"}
