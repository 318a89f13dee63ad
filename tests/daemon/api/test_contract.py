"""Real events and replies against the published documents. `Staff` checks every reply in the other tests too."""

import csv
import io
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from asyncapi3.models.asyncapi import AsyncAPI3
from fhir.resources.R4B.observation import Observation
from jsonschema import ValidationError
from openapi_spec_validator import validate

from tests.support.calls import new_id, stream_call
from tests.support.processes import eventually, kinds
from tests.support.staff import ALERTING, HOSTILE, QUIET, check_schema, published
from tests.support.voices import silence
from voxscreen.daemon.events import EventType

EXAMPLE = Path(__file__).parents[3] / "docs/examples/subscriber.py"


def test_documents_are_valid(daemon, staff):
    validate(staff.get("/v1/openapi.json"))
    assert set(AsyncAPI3.model_validate(staff.get("/v1/asyncapi.json")).channels) == {
        *published(daemon, "asyncapi")["channels"]
    }


async def test_every_kind_of_event_matches_its_topic_and_schema(daemon, staff, subscriber):
    call_id, document = new_id(), published(daemon, "asyncapi")
    await stream_call(daemon, ALERTING, call_id=call_id, caller_id=new_id(), reference=HOSTILE)
    staff.post("/v1/calls/void", call_id=call_id, cause="other")
    eventually(lambda: "retracted" in kinds(subscriber.events(call_id)))
    schemas = {
        (channel["address"], message.get("name")): message["payload"]
        for channel in document["channels"].values()
        for message in channel["messages"].values()
    }

    events = subscriber.events(call_id)

    assert {event["type"] for event in events} == set(EventType)
    for event in events:
        check_schema(event, schemas[event["topic"], event["type"]], document)
        assert event["data"]["reference"] == HOSTILE
    with pytest.raises(ValidationError):
        check_schema(
            event | {"data": event["data"] | {"outcome": "healthy"}}, schemas[event["topic"], event["type"]], document
        )


async def test_cursor_catches_up_without_gaps_or_repeats(daemon, staff):
    call_id, cursor, seen = new_id(), 0, []
    await stream_call(daemon, ALERTING, call_id=call_id)

    while (page := staff.get(f"/v1/events?call_id={call_id}&limit=2&after={cursor}"))["events"]:
        cursor, seen = page["cursor"], seen + page["events"]

    assert (kinds(seen), page["cursor"]) == (["started", "raised", "ended"], cursor)


def test_cursor_past_the_end_is_a_409(staff):
    status, reply = staff.request("GET", f"/v1/events?after={1 << 62}")
    assert (status, "after=0" in reply["error"]) == (409, True)


async def test_observations_pass_a_fhir_library(daemon, staff):
    async def observe(audio, then=lambda _: None, **facts):
        call_id = f"{new_id()}/#?"
        await stream_call(daemon, audio, call_id=call_id, **facts)
        then(call_id)
        return Observation.model_validate(staff.get(f"/v1/calls/{quote(call_id, safe='')}/observation"))

    flagged = await observe(ALERTING, caller_id=new_id(), reference=HOSTILE)
    unflagged = await observe(QUIET, synthetic=True, reference=" ")
    silent = await observe(silence(1))
    voided = await observe(ALERTING, lambda call_id: staff.post("/v1/calls/void", call_id=call_id, cause="other"))

    assert (flagged.status, flagged.valueCodeableConcept.coding[0].code) == ("final", "review")
    assert flagged.identifier[1].value == HOSTILE
    assert {part.code.coding[0].code: part.valueQuantity.code for part in flagged.component}["pitch_hz"] == "Hz"
    assert (unflagged.interpretation, unflagged.meta.security[0].code) == (None, "HTEST")
    assert "does not mean healthy" in unflagged.note[0].text
    assert (silent.valueCodeableConcept, silent.dataAbsentReason.coding[0].code) == (None, "too_little_voice")
    assert (voided.status, voided.component) == ("entered-in-error", None)


async def test_export_keeps_formulas_and_quotes_as_text(daemon, staff):
    exported = {
        HOSTILE: "'" + HOSTILE.replace(";@", ";'@"),
        "+1": "'+1",
        " -2": "' -2",
        "@a": "'@a",
        'é, "b"-1': 'é, "b"-1',
    }
    call_ids = [(await stream_call(daemon, QUIET, reference=text))[0]["subject"] for text in exported]
    since = quote(staff.get(f"/v1/details?call_id={call_ids[0]}")["call"]["started_at"][:23] + "Z")

    text = staff.get(f"/v1/export.csv?since={since}&outcome=no_flag").removeprefix("\ufeff")

    rows = list(csv.DictReader(io.StringIO(text)))[::-1]
    assert [(row["call_id"], row["reference"]) for row in rows] == list(zip(call_ids, exported.values(), strict=True))
    assert float(rows[0]["score"]) == daemon.result(call_ids[0])["score"]


@pytest.mark.parametrize("query", ["before=x", "limit=0", "since=yesterday", "outcome=healthy", "unknown=1"])
def test_malformed_query_is_a_400(staff, query):
    assert staff.request("GET", f"/v1/calls?{query}")[0] == 400


async def test_subscriber_example_catches_up_and_drops_duplicates(daemon, mosquitto, subscriber, tmp_path):
    output, first, second = tmp_path / "output", new_id(), new_id()

    @contextmanager
    def running():
        command = [sys.executable, EXAMPLE, mosquitto.url, tmp_path / "seen.db"]
        with output.open("a") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE) as example:
            try:
                assert example.stderr.readline() == b"Subscribed\n"
                yield
            finally:
                example.kill()

    with running():
        pass
    await stream_call(daemon, ALERTING, call_id=first)
    for event in subscriber.whole_call(first):
        subscriber.client.publish(event.pop("topic"), json.dumps(event), qos=1).wait_for_publish()
    await stream_call(daemon, silence(1), call_id=second)
    with running():
        eventually(lambda: "not_assessable" in output.read_text().partition(second)[2])

    printed = [json.loads(line) for line in output.read_text().splitlines()]
    assert [kind for kind, call_id, _ in printed if call_id == first] == [
        EventType.STARTED,
        EventType.ALERT_RAISED,
        EventType.ENDED,
    ]
