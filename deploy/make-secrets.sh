#!/bin/sh
# Makes the secrets that compose.yaml needs, in a new folder: the one given, or `secrets` beside this script.
set -eu

folder="${1:-$(dirname "$0")/secrets}"
# It fails if the folder exists, since a new pseudonym key would lock the store.
mkdir -m 700 "$folder"
cd "$folder"
# Each container's user must be able to read its files. The folder keeps out the host's users.
umask 022

secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

for name in token pseudonym_key subscriber_password grafana_password; do
    secret >"$name"
done
password=$(secret)
echo "mqtt://voxscreen:$password@mosquitto:1883" >mqtt_url
printf 'voxscreen:%s\nsubscriber:%s\n' "$password" "$(cat subscriber_password)" >broker_logins
