"""The rules and the dashboard, against a real Prometheus that scrapes a real daemon."""

import json
import math
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import yaml

from tests.support.calls import stream_call
from tests.support.faults import ALERTING, QUIET
from tests.support.processes import Process, eventually, free_port, is_listening

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "prometheus"
RULES = [rule for group in yaml.safe_load((FOLDER / "rules.yml").read_text())["groups"] for rule in group["rules"]]
PAGE = (ROOT / "docs" / "monitoring.md").read_text()


class Prometheus(Process):
    """With the shipped configuration, but for its target and its pace."""

    def __init__(self, folder, target_port):
        self._folder, self._port = folder, free_port()
        config = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(FOLDER / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{target_port}"]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def start(self):
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
        address = f"--web.listen-address=127.0.0.1:{self._port}"
        self.process = subprocess.Popen(["prometheus", *options, address], cwd=self._folder)
        eventually(lambda: is_listening(self._port), "Prometheus")
        return self

    def get(self, path, **query):
        try:
            with urllib.request.urlopen(
                f"http://127.0.0.1:{self._port}/api/v1/{path}?{urllib.parse.urlencode(query)}"
            ) as reply:
                return json.load(reply)["data"]
        except urllib.error.HTTPError as error:
            if error.code != 503:  # it is still starting
                raise
            return {"result": []}

    def has_numbers(self, expression):
        return any(math.isfinite(float(each["value"][1])) for each in self.get("query", query=expression)["result"])


def promtool(*arguments, text=None):
    run = subprocess.run(["promtool", *arguments], input=text, cwd=FOLDER, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_rules_pass_their_unit_tests():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "rules.test.yml")


@pytest.mark.parametrize("rule", [rule for rule in RULES if "alert" in rule], ids=lambda rule: rule["alert"])
def test_an_alert_is_seen_to_fire_and_has_a_runbook_entry(rule):
    assert f'alertname="{rule["alert"]}"' in (FOLDER / "rules.test.yml").read_text()
    assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{rule['alert'].lower()}"
    assert f"\n### {rule['alert']}\n" in PAGE


def test_promtool_passes_the_metrics_and_the_page_lists_exactly_them(daemon):
    scraped = daemon.request("GET", "/metrics")[1]
    promtool("check", "metrics", text=scraped)
    listed = re.findall(r"^\| `(voxscreen_\w+)`", PAGE, re.MULTILINE)
    assert set(listed) == set(re.findall(r"^# TYPE (voxscreen_\w+)", scraped, re.MULTILINE))


async def test_every_dashboard_query_returns_data_and_the_rules_read_series_that_exist(tmp_path, daemon):
    panels = json.loads((ROOT / "deploy" / "grafana" / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
    selectors = {each for rule in RULES for each in re.findall(r"[\w:]*voxscreen_[\w:]+(?:\{.*?\})?", rule["expr"])}
    with Prometheus(tmp_path, daemon.port) as prometheus:
        eventually(lambda: prometheus.has_numbers("up == 1"), "the first scrape")
        for audio in (ALERTING, QUIET, b""):
            await stream_call(daemon, audio)
        for query in (*queries, *selectors):
            eventually(lambda: prometheus.has_numbers(query), query)  # noqa: B023
        (group,) = prometheus.get("rules")["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)
