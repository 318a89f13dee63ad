# Scoring on Ray Serve, for daemons with scoring_url = "http://127.0.0.1:8760/".
#
#   deploy/without-telemetry.sh serve run deploy/ray.yaml
#
# Requests hold patients' voices, and Ray Serve asks for no credentials. To serve other machines, put a proxy that
# ends TLS and checks a password in front of this port.
proxy_location: EveryNode
http_options:
  host: 127.0.0.1
  port: 8760
  request_timeout_s: 10
logging_config:
  encoding: JSON
  enable_access_log: false
applications:
  - name: voxscreen
    route_prefix: /
    import_path: voxscreen.daemon.ray_scoring:build
    args:
      # Bundled names, or checkpoint folders that every Ray node can read.
      models: [default]
      device: cuda
    deployments:
      - name: Scoring
        num_replicas: 2
        ray_actor_options:
          num_cpus: 1
          num_gpus: 1
        # One batch is scored while the next ones arrive.
        max_ongoing_requests: 4
        # Past this, Ray answers 503 and the daemon asks again.
        max_queued_requests: 64
        health_check_period_s: 2
