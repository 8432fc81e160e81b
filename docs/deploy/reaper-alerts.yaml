# Prometheus rules for a nightly sweep.
groups:
  - name: reaper
    rules:
      - alert: ReaperSweepFailed
        expr: reaper_sweep_exit_code != 0
        labels: {severity: warning}
        annotations:
          summary: "The latest sweep of {{ $labels.target }} exited with code {{ $value }}."
      - alert: ReaperSweepStale
        expr: time() - reaper_sweep_last_success_timestamp_seconds > 50 * 3600
        labels: {severity: critical}
        annotations:
          summary: "No sweep of {{ $labels.target }} has succeeded for two nights."
      - alert: ReaperSweepMissing
        expr: absent(reaper_sweep_last_run_timestamp_seconds)
        for: 26h
        labels: {severity: warning}
        annotations:
          summary: "No sweep reports its metrics."
