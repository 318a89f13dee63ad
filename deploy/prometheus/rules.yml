# Each alert has an entry in the runbook, docs/monitoring.md. Test with: promtool test rules rules.test.yml
groups:
  - name: voxscreen
    rules:
      - record: job:voxscreen_reviews:increase7d
        expr: sum by (job) (increase(voxscreen_calls_total{outcome="review"}[7d]))
      - record: job:voxscreen_reviews_expected:increase7d
        expr: |
          sum by (job) (increase(voxscreen_calls_total{outcome=~"review|no_flag"}[7d]))
            * max by (job) (voxscreen_calibrated_alert_rate)

      - alert: VoxscreenDown
        expr: up{job="voxscreen"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The daemon does not answer.
          runbook: docs/monitoring.md#voxscreendown

      - alert: VoxscreenStoreUnwritable
        expr: voxscreen_store_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The store takes no writes, so new calls are refused.
          runbook: docs/monitoring.md#voxscreenstoreunwritable

      - alert: VoxscreenOutboxOld
        expr: voxscreen_outbox_age_seconds > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Alerts and results are not reaching the broker.
          runbook: docs/monitoring.md#voxscreenoutboxold

      - alert: VoxscreenModelFailing
        expr: increase(voxscreen_dropped_windows_total{reason="model_error"}[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: The model is failing to score.
          runbook: docs/monitoring.md#voxscreenmodelfailing

      - alert: VoxscreenProbeFailing
        expr: time() - (voxscreen_probe_passed_timestamp_seconds > 0) > 20 * 60
        labels: { severity: critical }
        annotations:
          summary: No synthetic call has passed for 20 minutes.
          runbook: docs/monitoring.md#voxscreenprobefailing

      - alert: VoxscreenNoAudio
        expr: |
          sum by (job, instance) (increase(voxscreen_not_assessable_total{reason="no_audio"}[30m])) >= 3
            > sum by (job, instance) (increase(voxscreen_calls_total[30m])) / 2
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Most calls connect but carry no audio.
          runbook: docs/monitoring.md#voxscreennoaudio

      - alert: VoxscreenNoCalls
        expr: sum by (job) (increase(voxscreen_calls_total[1d])) == 0
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: No call has been screened for a day.
          runbook: docs/monitoring.md#voxscreennocalls

      - alert: VoxscreenShedding
        expr: increase(voxscreen_dropped_windows_total{reason="overload"}[5m]) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Voice is going unscored under load.
          runbook: docs/monitoring.md#voxscreenshedding

      - alert: VoxscreenRefusingCalls
        expr: increase(voxscreen_calls_refused_total{reason=~"too_many_calls|too_fast"}[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Calls are refused at a limit.
          runbook: docs/monitoring.md#voxscreenrefusingcalls

      - alert: VoxscreenReloadFailed
        expr: increase(voxscreen_reloads_total{result="failed"}[30m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A checkpoint or calibration was rejected on SIGHUP.
          runbook: docs/monitoring.md#voxscreenreloadfailed

      - alert: VoxscreenNodesDisagree
        expr: count by (job) (count by (job, model_id, calibration_id) (voxscreen_model_info == 1)) > 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Nodes use different models or calibrations.
          runbook: docs/monitoring.md#voxscreennodesdisagree

      # Twice or half what was calibrated, and three standard deviations from it, so that chance does not fire it.
      - alert: VoxscreenAlertRateOutOfBand
        expr: |
          (
            job:voxscreen_reviews:increase7d > 2 * job:voxscreen_reviews_expected:increase7d
            or job:voxscreen_reviews:increase7d < job:voxscreen_reviews_expected:increase7d / 2
          )
          and abs(job:voxscreen_reviews:increase7d - job:voxscreen_reviews_expected:increase7d)
            > 3 * sqrt(job:voxscreen_reviews_expected:increase7d > 5)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The week's alert rate is far from the calibrated one.
          runbook: docs/monitoring.md#voxscreenalertrateoutofband
