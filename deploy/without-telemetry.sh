#!/bin/sh
# Runs a Ray command, such as `ray start` or `serve run`, so that it contacts no outside host. Use it on every Ray node.
set -eu

export RAY_USAGE_STATS_ENABLED=0
# A cluster from `ray start` would still report that reporting is off. This is no address, so that goes nowhere.
export RAY_USAGE_STATS_REPORT_URL=nowhere
# Without this file, Ray asks three clouds' metadata services where it is, even with usage statistics off.
[ -e "$HOME/ray_bootstrap_config.yaml" ] || echo '{}' >"$HOME/ray_bootstrap_config.yaml"
# Despite its name, 0 keeps Ray on loopback on Linux too, where it would otherwise find its address by the route to a
# public DNS server. Each replica still opens one port on every address.
# For a cluster of several machines, set it to 1 and give `ray start` a --node-ip-address.
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="${RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER:-0}"

exec "$@"
