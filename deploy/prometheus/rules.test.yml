# Each test names every alert that must be firing, so it also shows that the others are not.
# Node a, or job a, has the fault. The others come close to it.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a node that stays down, and one that restarts
    interval: 1m
    input_series:
      - { series: 'up{job="voxscreen", instance="a"}', values: 1 0 0 0 0 }
      - { series: 'up{job="voxscreen", instance="b"}', values: 1 1 1 1 0 }
      - { series: 'up{job="other", instance="c"}', values: 0 0 0 0 0 }
    promql_expr_test:
      - expr: &firing_by_instance count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="VoxscreenDown", instance="a"}', value: 1 }

  - name: a store and a broker that stay away, and ones that blink
    interval: 1m
    input_series:
      - { series: 'voxscreen_store_writable{instance="a"}', values: 1 0 0 0 }
      - { series: 'voxscreen_store_writable{instance="b"}', values: 1 0 1 0 }
      - { series: 'voxscreen_outbox_age_seconds{instance="a"}', values: 0+60x3 }
      - { series: 'voxscreen_outbox_age_seconds{instance="b"}', values: 0 50 50 50 }
    promql_expr_test:
      - expr: *firing_by_instance
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="VoxscreenStoreUnwritable", instance="a"}', value: 1 }
          - { labels: '{alertname="VoxscreenOutboxOld", instance="a"}', value: 1 }

  - name: work that is lost or turned away, which clears once it stops
    interval: 1m
    input_series:
      - { series: 'voxscreen_dropped_windows_total{instance="a", reason="overload"}', values: 0+9x5 45x60 }
      - { series: 'voxscreen_dropped_windows_total{instance="a", reason="model_error"}', values: 0x3 1x60 }
      - { series: 'voxscreen_dropped_windows_total{instance="b", reason="music"}', values: 0+9x60 }
      - { series: 'voxscreen_calls_refused_total{instance="a", reason="too_fast"}', values: 0x3 1x60 }
      - { series: 'voxscreen_calls_refused_total{instance="b", reason="duplicate"}', values: 0+1x60 }
      - { series: 'voxscreen_reloads_total{instance="a", result="failed"}', values: 0x3 1x60 }
      - { series: 'voxscreen_reloads_total{instance="b", result="done"}', values: 0x3 1x60 }
    promql_expr_test:
      - expr: *firing_by_instance
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="VoxscreenShedding", instance="a"}', value: 1 }
          - { labels: '{alertname="VoxscreenModelFailing", instance="a"}', value: 1 }
          - { labels: '{alertname="VoxscreenRefusingCalls", instance="a"}', value: 1 }
          - { labels: '{alertname="VoxscreenReloadFailed", instance="a"}', value: 1 }
      - expr: *firing_by_instance
        eval_time: 40m
        exp_samples: []

  - name: a probe that has stopped passing, one that passes, and one that is off
    interval: 1m
    input_series:
      - { series: 'voxscreen_probe_passed_timestamp_seconds{instance="a"}', values: 60x30 }
      - { series: 'voxscreen_probe_passed_timestamp_seconds{instance="b"}', values: 1+60x30 }
      - { series: 'voxscreen_probe_passed_timestamp_seconds{instance="c"}', values: 0x30 }
    promql_expr_test:
      - expr: *firing_by_instance
        eval_time: 15m
        exp_samples: []
      - expr: *firing_by_instance
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="VoxscreenProbeFailing", instance="a"}', value: 1 }

  - name: no audio in most calls, in a few of many, and in a lone call
    interval: 1m
    input_series:
      - { series: 'voxscreen_not_assessable_total{instance="a", reason="no_audio"}', values: 0+3x30 }
      - { series: 'voxscreen_calls_total{instance="a", outcome="not_assessable"}', values: 0+4x30 }
      - { series: 'voxscreen_not_assessable_total{instance="b", reason="no_audio"}', values: 0+1x30 }
      - { series: 'voxscreen_calls_total{instance="b", outcome="not_assessable"}', values: 0+4x30 }
      - { series: 'voxscreen_not_assessable_total{instance="c", reason="no_audio"}', values: 0x5 1x25 }
      - { series: 'voxscreen_calls_total{instance="c", outcome="not_assessable"}', values: 0x5 1x25 }
    promql_expr_test:
      - expr: *firing_by_instance
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="VoxscreenNoAudio", instance="a"}', value: 1 }

  - name: a site with no calls, and one with a single idle node
    interval: 1m
    input_series:
      - { series: 'voxscreen_calls_total{job="a", outcome="no_flag"}', values: 7x150 }
      - { series: 'voxscreen_calls_total{job="b", instance="idle", outcome="no_flag"}', values: 7x150 }
      - { series: 'voxscreen_calls_total{job="b", instance="busy", outcome="no_flag"}', values: 0+1x150 }
    promql_expr_test:
      - expr: &firing_by_job count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 150m
        exp_samples:
          - { labels: '{alertname="VoxscreenNoCalls", job="a"}', value: 1 }

  - name: nodes with two calibrations, and nodes that have both moved on
    interval: 1m
    input_series:
      - { series: 'voxscreen_model_info{job="a", instance="1", model_id="m", calibration_id="old"}', values: 1x40 }
      - { series: 'voxscreen_model_info{job="a", instance="2", model_id="m", calibration_id="new"}', values: 1x40 }
      - { series: 'voxscreen_model_info{job="b", instance="1", model_id="m", calibration_id="old"}', values: 0x40 }
      - { series: 'voxscreen_model_info{job="b", instance="1", model_id="m", calibration_id="new"}', values: 1x40 }
      - { series: 'voxscreen_model_info{job="b", instance="2", model_id="m", calibration_id="new"}', values: 1x40 }
    promql_expr_test:
      - expr: *firing_by_job
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="VoxscreenNodesDisagree", job="a"}', value: 1 }

  - name: alert rates of 15%, 1% and 7% against 5%, and of 50% in too few calls to tell
    interval: 1m
    input_series:
      - { series: 'voxscreen_calls_total{job="high", outcome="review"}', values: 0+15x90 }
      - { series: 'voxscreen_calls_total{job="high", outcome="no_flag"}', values: 0+85x90 }
      - { series: 'voxscreen_calibrated_alert_rate{job="high"}', values: 0.05x90 }
      - { series: 'voxscreen_calls_total{job="low", outcome="review"}', values: 0+1x90 }
      - { series: 'voxscreen_calls_total{job="low", outcome="no_flag"}', values: 0+99x90 }
      - { series: 'voxscreen_calibrated_alert_rate{job="low"}', values: 0.05x90 }
      - { series: 'voxscreen_calls_total{job="near", outcome="review"}', values: 0+7x90 }
      - { series: 'voxscreen_calls_total{job="near", outcome="no_flag"}', values: 0+93x90 }
      - { series: 'voxscreen_calls_total{job="near", outcome="not_assessable"}', values: 0+900x90 }
      - { series: 'voxscreen_calibrated_alert_rate{job="near"}', values: 0.05x90 }
      - { series: 'voxscreen_calls_total{job="few", outcome="review"}', values: 0 2x90 }
      - { series: 'voxscreen_calls_total{job="few", outcome="no_flag"}', values: 0 2x90 }
      - { series: 'voxscreen_calibrated_alert_rate{job="few"}', values: 0.05x90 }
    promql_expr_test:
      - expr: *firing_by_job
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="VoxscreenAlertRateOutOfBand", job="high"}', value: 1 }
          - { labels: '{alertname="VoxscreenAlertRateOutOfBand", job="low"}', value: 1 }
