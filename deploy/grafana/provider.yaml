apiVersion: 1
providers:
  - name: voxscreen
    type: file
    options:
      path: /etc/grafana/dashboards
