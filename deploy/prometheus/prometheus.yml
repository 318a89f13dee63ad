global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

# The rules and the dashboard expect this job name, and every node of one site under it.
scrape_configs:
  - job_name: voxscreen
    # For nodes that have a tls_certificate:
    # scheme: https
    # tls_config: { ca_file: authority.pem }
    static_configs:
      - targets: ["voxscreen:8750"]
