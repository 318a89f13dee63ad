import base64
import json
import re
import subprocess
import urllib.error
import urllib.request

import pytest

from tests.support.calls import new_id, stream_call
from tests.support.processes import VOXSCREEN, kinds
from tests.support.staff import ALERTING, Staff, audit_of, published

INGEST = {"announce", "publish", "who_am_i", "openapi_document", "asyncapi_document"}
ADMIN_ONLY = {"list_tokens", "make_token", "revoke_token", "read_audit_log", "erase_caller", "erase_call"}


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"pbx:{password}".encode()).decode()}


def answered(daemon, headers, *refusals):
    """The documented operations that do not refuse these headers."""
    return {
        operation["operationId"]
        for path, operations in published(daemon, "openapi")["paths"].items()
        for method, operation in operations.items()
        if daemon.request(method.upper(), re.sub(r"\{\w+\}", "0", path), None, headers)[0] not in refusals
    }


def test_each_role_reaches_only_its_own_operations(daemon, staff):
    everything, public = answered(daemon, daemon.headers, 401, 403), {"check_link"}

    assert answered(daemon, {}, 401) == public
    assert answered(daemon, {"Authorization": "Bearer wrong"}, 401) == public
    assert answered(daemon, Staff(daemon, "ingest").headers, 403) == INGEST | public
    assert everything - answered(daemon, staff.headers, 403) == ADMIN_ONLY | {"publish"}


async def test_ingest_token_hears_only_that_its_call_began_and_ended(daemon):
    call_id = new_id()

    frames = await stream_call(Staff(daemon, "ingest"), ALERTING, call_id=call_id, caller_id=new_id())

    assert kinds(frames) == ["started", "ended"]
    assert (set(frames[1]["data"]), frames[1]["sequence"]) == ({"call_id", "caller", "reference"}, 2)
    assert daemon.result(call_id)["outcome"] == "review"


def test_basic_password_works_on_ingest_routes_only_and_never_from_a_browser(daemon, admin):
    def announce(headers):
        return daemon.request("POST", "/v1/calls", {"call_id": new_id()}, headers)[0]

    assert announce(basic(admin.token)) == 201
    assert announce(basic(admin.token) | {"Sec-Fetch-Site": "cross-site"}) == 401
    assert daemon.request("GET", "/v1/calls", None, basic(admin.token))[0] == 401
    for wrong in (basic("wrong"), basic(""), {"Authorization": "Basic é"}, {"Authorization": "Basic /w=="}):
        assert announce(wrong) == 401


def test_refusal_never_asks_a_browser_for_a_password(daemon):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(f"{daemon.url}/v1/stream")  # noqa: S310
    assert refusal.value.headers.get_all("WWW-Authenticate") == ["Bearer"]


def test_token_is_stored_only_as_a_hash_and_stops_when_revoked(daemon, admin):
    name = f"Dr O'Neill {new_id()}"
    token = admin.post("/v1/tokens", name=name, role="clinician")["token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert daemon.request("GET", "/v1/me", None, headers) == (200, {"name": name, "role": "clinician"})
    assert token not in json.dumps(admin.get("/v1/tokens")) + daemon.log
    assert not any(token.encode() in path.read_bytes() for path in daemon.data_dir.glob("voxscreen.db*"))

    revoking = ("DELETE", f"/v1/tokens/{urllib.parse.quote(name)}")
    assert [admin.request(*revoking)[0] for _ in range(2)] == [204, 404]

    assert daemon.request("GET", "/v1/me", None, headers)[0] == 401
    assert [entry["action"] for entry in audit_of(daemon, admin.name)] == ["made_token", "revoked_token"]


@pytest.mark.parametrize(("name", "role"), [("Admin", "admin"), ("", "admin"), ("a\nb", "admin"), ("ok", "anyone")])
def test_token_with_a_reserved_or_malformed_name_or_role_is_refused(admin, name, role):
    assert admin.request("POST", "/v1/tokens", {"name": name, "role": role})[0] == 400


def test_command_makes_lists_and_revokes_tokens_beside_a_running_daemon(daemon):
    def run(*arguments):
        command = [VOXSCREEN, "tokens", *arguments]
        return subprocess.run(command, env=daemon.environment, capture_output=True, text=True, check=True).stdout

    name = new_id()
    headers = {"Authorization": f"Bearer {run('add', name, '--role', 'ingest').strip()}"}
    assert daemon.request("GET", "/v1/me", None, headers)[1] == {"name": name, "role": "ingest"}
    assert name in run("list")
    run("revoke", name)
    assert daemon.request("GET", "/v1/me", None, headers)[0] == 401
