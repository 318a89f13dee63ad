"""The HTTP API as staff and integrators use it. Every reply is checked against the daemon's own OpenAPI document."""

import json
import re
from functools import cache
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator

from tests.support.calls import new_id
from tests.support.voices import LIVELY, MONOTONE, talk

ALERTING, QUIET = talk(MONOTONE), talk(LIVELY)
HOSTILE = """=HYPERLINK("x");@y <img src=x onerror="window.hacked=1"> 'a' "b", #/+/% _"""
BOUNDARY = "a-boundary-for-tests"


def check_schema(value, schema, document):
    checker = Draft202012Validator.FORMAT_CHECKER
    Draft202012Validator(schema | {"components": document["components"]}, format_checker=checker).validate(value)


@cache
def published(daemon, name):
    return daemon.request("GET", f"/v1/{name}.json")[1]


def form(**parts):
    """A multipart body and its header."""
    heads = {name: f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n' for name in parts}
    body = b"".join(heads[name].encode() + content + b"\r\n" for name, content in parts.items())
    return body + f"--{BOUNDARY}--\r\n".encode(), {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


class Staff:
    """Holds a new named token."""

    def __init__(self, daemon, role="clinician", name=None):
        self.daemon, self.name = daemon, name or f"{role}-{new_id()[:8]}"
        self.token = daemon.request("POST", "/v1/tokens", {"name": self.name, "role": role})[1]["token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.url = daemon.url

    def request(self, method, path, body=None, headers=None):
        status, reply = self.daemon.request(method, path, body, self.headers | (headers or {}))
        responses = self._operation(method, urlsplit(path).path)["responses"]
        assert status >= 400 or str(status) in responses
        for content in responses.get(str(status), responses["default"]).get("content", {}).values():
            check_schema(reply, content["schema"], published(self.daemon, "openapi"))
        return status, reply

    def get(self, path):
        return self._succeed("GET", path)

    def post(self, path, **body):
        return self._succeed("POST", path, body)

    def upload(self, audio, **facts):
        return self.request("POST", "/v1/uploads", *form(facts=json.dumps(facts).encode(), audio=audio))

    def _succeed(self, *request):
        status, reply = self.request(*request)
        assert status < 300, reply
        return reply

    def _operation(self, method, path):
        paths = published(self.daemon, "openapi")["paths"]
        matching = (each for each in paths if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path))
        return next(paths[each][method.lower()] for each in matching if method.lower() in paths[each])


def audit_of(daemon, actor):
    """Oldest first."""
    entries = daemon.request("GET", "/v1/audit?limit=1000")[1]["entries"]
    return [entry for entry in reversed(entries) if entry["actor"] == actor]
