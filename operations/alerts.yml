# Prometheus alert rules. They expect the scrape job to be called `inventory`.
groups:
  - name: inventory
    rules:
      - alert: InventoryDown
        expr: up{job="inventory"} == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: InventoryUnavailable
        expr: >
          sum(rate(inventory_failures_total{kind="unavailable"}[5m]))
          / sum(rate(inventory_request_seconds_count[5m])) > 0.01
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Over 1% of requests get 503.
          action: Run `inventory doctor`. The log's request_unavailable lines name the cause.

      - alert: InventoryFailing
        expr: sum(rate(inventory_failures_total{kind=~"internal_error|script_error"}[5m])) > 0
        labels: { severity: page }
        annotations:
          summary: Requests or scripts are failing.
          action: Look for lines at the level error in the log, and check Redis's memory.

      - alert: InventorySlowCheckout
        expr: >
          histogram_quantile(0.99,
            sum by (le) (rate(inventory_request_seconds_bucket{route="reserve"}[5m]))) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One reservation in a hundred takes over 500 ms.
          action: inventory_step_seconds shows whether Redis or Postgres is slow. If neither is, add workers.

      - alert: InventoryHoldsExpireLate
        expr: >
          histogram_quantile(0.9, sum by (le) (rate(inventory_expiry_lateness_seconds_bucket[5m]))) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Expired holds come back over a second late.

      - alert: InventoryRedisKeepsDisagreeing
        expr: sum(rate(inventory_generation_changes_total[2m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Generations keep ending. Nothing is lost, but checkout is slower.
          action: Look for eviction, repeated failovers, or workers that use different Redis servers.

      - alert: InventoryWebhookBacklog
        expr: max(inventory_webhook_backlog_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: A webhook has been waiting for over 15 minutes.
          action: Its delivery log shows the endpoint's answers.

      - alert: InventoryWebhookDisabled
        expr: max(inventory_webhooks_disabled) > 0
        labels: { severity: warning }
        annotations:
          summary: A webhook's endpoint answered 410, and is sent nothing more.
          action: Mend the endpoint and enable the webhook before its events are pruned, or delete it.
