# Prometheus rules for `forge-supervisor serve --metrics`. The same five fire inside the product as `alert` events.
groups:
  - name: forge-supervisor
    rules:
      - alert: SessionTokenWarning
        expr: increase(forge_session_limit_breaches_total{severity="warning"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: A session passed the warning line and was told to wrap up.}
      - alert: SessionTokenCritical
        expr: increase(forge_session_limit_breaches_total{severity="critical"}[15m]) > 0
        labels: {severity: critical}
        annotations: {summary: A session reached the critical line and was halted.}
      - alert: SessionTokenBreach
        expr: increase(forge_session_limit_breaches_total{severity="forbidden"}[15m]) > 0
        labels: {severity: page}
        annotations: {summary: A model call was over the ceiling.}
      - alert: HallucinationDetected
        expr: increase(forge_hallucination_signals_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "A task showed a sign of drift: {{ $labels.type }}."}
      - alert: EpicBudgetExhausted
        expr: forge_epic_token_budget < 1000
        labels: {severity: warning}
        annotations: {summary: "Epic {{ $labels.epic }} has under 1,000 tokens of its budget left."}
