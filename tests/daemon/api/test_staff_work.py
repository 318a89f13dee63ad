"""Reviewing, voiding, searching and erasing, through a real daemon."""

import json

from tests.support.calls import new_id, open_stream, receive_until, stream_call
from tests.support.processes import eventually, kinds
from tests.support.staff import ALERTING, QUIET, audit_of
from voxscreen.config.console import Console
from voxscreen.daemon.api.site import Expectation


async def place(daemon, audio, **facts):
    return (await stream_call(daemon, audio, **facts))[-1]["data"]


async def test_repeat_alert_joins_the_review_and_a_diagnosis_moves_the_figures(daemon, staff):
    before, patient = staff.get("/v1/figures"), new_id()
    first, second = [await place(daemon, ALERTING, caller_id=patient) for _ in range(2)]
    listed = staff.get("/v1/reviews?open=true&limit=500")["reviews"]
    (review,) = [each for each in listed if each["latest"]["caller"] == first["caller"]]
    assert (review["alerts"], review["latest"]["call_id"]) == (2, second["call_id"])
    assert staff.get("/v1/figures")["unverified"] == before["unverified"] + 1
    assert staff.get("/v1/reviews/new")["count"] >= 1

    decided = staff.post("/v1/reviews/decide", call_id=second["call_id"], status="confirmed")

    after = staff.get("/v1/figures")
    assert (decided["status"], decided["decided_by"]) == ("confirmed", staff.name)
    assert (after["confirmed"], after["unverified"]) == (before["confirmed"] + 1, before["unverified"])
    assert staff.get(f"/v1/details?call_id={first['call_id']}")["review"] == decided


async def test_void_retracts_the_alert_and_like_a_synthetic_call_is_not_in_the_aggregate(daemon, staff, subscriber):
    patient = new_id()
    kept, voided = [await place(daemon, audio, caller_id=patient) for audio in (QUIET, ALERTING)]
    call_id = voided["call_id"]
    await place(daemon, ALERTING, caller_id=patient, synthetic=True)

    for cause in ("someone_else_spoke", "other"):
        staff.post("/v1/calls/void", call_id=call_id, cause=cause)

    eventually(lambda: "retracted" in kinds(subscriber.events(call_id)))
    details = staff.get(f"/v1/details?call_id={call_id}")
    assert (details["call"]["reason"], details["call"]["score"], details["review"]) == ("voided", None, None)
    assert details["voiding"]["cause"] == "someone_else_spoke"
    assert staff.get(f"/v1/callers/{kept['caller']}")["aggregate"] == kept["aggregate"]
    assert staff.request("POST", "/v1/reviews/decide", {"call_id": call_id, "status": "confirmed"})[0] == 409
    assert staff.request("POST", "/v1/calls/void", {"call_id": new_id(), "cause": "other"})[0] == 404


async def test_live_call_is_listed_with_its_score_until_it_is_voided(daemon, staff):
    call_id = new_id()

    def listed():
        return [call for call in staff.get("/v1/live")["calls"] if call["call_id"] == call_id]

    async with open_stream(daemon, call_id=call_id) as socket:
        await socket.send_bytes(bytes(ALERTING))
        await receive_until(socket, "raised")
        (call,) = listed()
        assert (call["outcome"], call["status"], call["score_error"] > 0) == ("review", "new", True)
        staff.post("/v1/calls/void", call_id=call_id, cause="already_diagnosed")
        assert kinds(await receive_until(socket, "ended"))[-2:] == ["retracted", "ended"]
    assert listed() == []


async def test_audit_log_says_who_did_what_and_never_what_was_searched_for(daemon, staff, admin):
    patient = f"patient-{new_id()}"
    call = await place(daemon, ALERTING, caller_id=patient)
    call_id = call["call_id"]

    found = staff.post("/v1/search", text=f" {patient} ")
    for _ in range(3):
        staff.get(f"/v1/calls/{call_id}")
    staff.post("/v1/reviews/decide", call_id=call_id, status="dismissed")

    assert [each["call_id"] for each in found["of_patient"]] == [call_id]
    assert [(each["action"], each["call_id"], each["caller"]) for each in audit_of(daemon, staff.name)] == [
        ("searched", None, call["caller"]),
        ("viewed_call", call_id, None),
        ("decided", call_id, None),
    ]
    assert patient not in json.dumps(admin.get("/v1/audit?limit=1000")) + daemon.log
    assert traces(daemon, patient) == []


def traces(daemon, *texts):
    files = b"".join(path.read_bytes() for path in daemon.data_dir.glob("voxscreen.db*"))
    return [text for text in texts if text.encode() in files]


async def test_erasing_leaves_no_trace_in_the_database_file(daemon, staff, admin, subscriber):
    patient, reference = new_id(), new_id()
    calls = [await place(daemon, ALERTING, caller_id=patient, reference=reference) for _ in range(2)]
    caller, call_ids = calls[0]["caller"], [call["call_id"] for call in calls]
    staff.post("/v1/reviews/decide", call_id=call_ids[0], status="confirmed")
    staff.post("/v1/calls/void", call_id=call_ids[1], cause="already_diagnosed")
    invitation = staff.post("/v1/invitations", caller_id=patient, reference=reference)
    staff.post("/v1/calls", call_id=new_id(), caller_id=patient, reference=reference)
    staff.get(f"/v1/callers/{caller}")
    eventually(lambda: "retracted" in kinds(subscriber.events(call_ids[1])))
    # Once a later call's events have arrived, those before them are marked as delivered.
    subscriber.whole_call((await place(daemon, QUIET))["call_id"])
    keys = [subscriber.events(call_id)[0]["id"].split(".")[0] for call_id in call_ids]
    marks = (caller, reference, invitation["id"], *call_ids, *keys)
    assert traces(daemon, *marks) == list(marks)

    assert admin.post("/v1/callers/erase", caller_id=patient) == {"calls": 2}

    assert traces(daemon, patient, *marks) == []
    assert [(each["action"], each["detail"]) for each in audit_of(daemon, admin.name)] == [("erased", "2 calls")]
    assert "decided" in [each["action"] for each in audit_of(daemon, staff.name)]
    assert staff.request("GET", f"/v1/callers/{caller}")[0] == 404


async def test_call_with_no_caller_id_can_be_erased(daemon, admin):
    call_id = (await place(daemon, QUIET))["call_id"]

    assert [admin.post("/v1/calls/erase", call_id=call_id)["calls"] for _ in range(2)] == [1, 0]
    assert admin.request("GET", f"/v1/calls/{call_id}")[0] == 404
    assert admin.request("POST", "/v1/callers/erase", {})[0] == 400


def test_alert_is_explained_in_whole_people():
    def people(**settings):
        expected = Expectation.of(Console(**settings), alert_rate=0.05)
        return expected.people, expected.true_alerts, expected.false_alerts, expected.missed

    assert people() == (1000, 4, 50, 6)
    assert people(prevalence=0.002, sensitivity=0.5) == (10_000, 10, 499, 10)
