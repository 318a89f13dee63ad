# One machine: deploy/make-secrets.sh, then docker compose -f deploy/compose.yaml up -d
#
# Every port is published on the host's loopback alone, and the containers talk in plain text on their own network.
# Put a proxy that ends TLS in front of whatever other machines must reach.
name: voxscreen

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  voxscreen:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    environment:
      VOXSCREEN_SECRETS_DIR: /run/secrets
      VOXSCREEN_TLS_ENDS_AT_PROXY: "true"
      VOXSCREEN_MQTT_TLS_AT_PROXY: "true"
    secrets: [token, pseudonym_key, mqtt_url]
    volumes: ["voxscreen:/var/lib/voxscreen"]
    ports: ["127.0.0.1:8750:8750"]
    # A core dump would hold audio.
    ulimits:
      core: 0
    stop_grace_period: 60s
    depends_on: [mosquitto]

  mosquitto:
    <<: *confined
    image: eclipse-mosquitto:2
    user: "1883:1883"
    command:
      - sh
      - -c
      - >-
        install -m 600 /run/secrets/broker_logins /tmp/passwords &&
        mosquitto_passwd -U /tmp/passwords &&
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    secrets: [broker_logins]
    volumes: ["./mosquitto:/mosquitto/config:ro", "mosquitto:/mosquitto/data"]
    ports: ["127.0.0.1:1883:1883"]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      # By default, each of these contacts an outside host.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    secrets: [grafana_password]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/voxscreen.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/voxscreen.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/voxscreen.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes:
  voxscreen:
  mosquitto:
  prometheus:
  grafana:

secrets:
  token: { file: ./secrets/token }
  pseudonym_key: { file: ./secrets/pseudonym_key }
  mqtt_url: { file: ./secrets/mqtt_url }
  broker_logins: { file: ./secrets/broker_logins }
  grafana_password: { file: ./secrets/grafana_password }
