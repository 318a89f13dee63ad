"""Links to the guided test, and the verdicts on its steps, with no browser."""

from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.support.calls import new_id
from tests.support.processes import eventually
from tests.support.staff import Staff
from tests.support.stores import MODEL
from voxscreen.daemon.console.steps import judge_step
from voxscreen.daemon.ingest.webrtc import gather_only_on, new_peer
from voxscreen.pipelines.screening.evidence import Tally
from voxscreen.pipelines.screening.results import Result


@pytest.fixture
async def offer():
    gather_only_on("127.0.0.1")
    peer = new_peer()
    peer.addTransceiver("audio", "sendonly")
    yield (await peer.createOffer()).sdp
    await peer.close()


@asynccontextmanager
async def starting(daemon, link, offer, **changes):
    """Gives the type of the daemon's first message."""
    async with aiohttp.ClientSession() as http, http.ws_connect(f"{daemon.url}/v1/guided") as socket:
        await socket.send_json(
            {"type": "start", "link": link, "consent": True, "offer": offer, "capture": {}} | changes
        )
        yield (await socket.receive_json())["type"]


def invite(staff, **facts):
    invitation = staff.post("/v1/invitations", **facts)
    return invitation["id"], invitation["path"].partition("#")[2]


def is_usable(staff, link):
    return staff.post("/v1/guided/check", link=link)["usable"]


async def test_link_opens_one_call_and_is_given_back_if_no_sound_ever_came(daemon, offer):
    staff, patient = Staff(daemon), new_id()
    _, link = invite(staff, caller_id=patient)

    async with starting(daemon, link, offer, capture={"auto_gain_control": True}) as first:
        async with starting(daemon, link, offer) as second:
            assert (first, second) == ("answer", "bad_link")
        (call,) = staff.post("/v1/search", text=patient)["of_patient"]
        assert staff.get(f"/v1/details?call_id={call['call_id']}")["capture"]["auto_gain_control"] is True

    eventually(lambda: is_usable(staff, link))
    assert daemon.result(call["call_id"])["outcome"] == "not_assessable"


@pytest.mark.parametrize("wrong", [{"consent": False}, {"offer": "nonsense"}, {"caller_id": "someone else"}])
async def test_start_that_is_wrong_opens_no_call_and_keeps_the_link(daemon, offer, wrong):
    staff, reference = Staff(daemon), new_id()
    _, link = invite(staff, reference=reference)

    async with starting(daemon, link, **{"offer": offer} | wrong) as answer:
        assert answer == "unavailable"

    assert is_usable(staff, link)
    assert staff.post("/v1/search", text=reference)["by_reference"] == []


async def test_link_is_no_token_and_can_be_cancelled(daemon, offer):
    staff = Staff(daemon)
    invitation_id, link = invite(staff)
    assert daemon.request("GET", "/v1/me", None, {"Authorization": f"Bearer {link}"})[0] == 401
    assert not any(link.encode() in path.read_bytes() for path in daemon.data_dir.glob("voxscreen.db*"))

    assert [staff.request("DELETE", f"/v1/invitations/{invitation_id}")[0] for _ in range(2)] == [204, 404]

    async with starting(daemon, link, offer) as answer:
        assert answer == "bad_link"


@pytest.mark.parametrize(
    ("gained", "streams", "dropped", "verdict"),
    [
        (2, ["vowel.network"], {"too_noisy": 9}, "good"),
        (1, ["vowel.network"], {}, "too_short"),
        (6, ["speech.network"], {}, "too_short"),
        (0, [], {"too_noisy": 5.5}, "too_short"),
        (0, [], {"too_noisy": 9, "clipping": 2}, "too_noisy"),
        (0, [], {"clipping": 4}, "too_loud"),
        (0, [], {"packet_loss": 4}, "bad_connection"),
    ],
)
def test_step_is_judged_by_what_this_attempt_added(gained, streams, dropped, verdict):
    same = {"call_id": "c", "outcome": "no_flag", "reason": None, "threshold": 2, **MODEL}
    before = Result(voice_seconds=3, dropped_seconds={"too_noisy": 5}, **same)
    evidence = dict.fromkeys(streams, Tally())
    after = Result(voice_seconds=3 + gained, dropped_seconds={"too_noisy": 5} | dropped, evidence=evidence, **same)

    assert judge_step("vowel", 1.4, before, after) == verdict
