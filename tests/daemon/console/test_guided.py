"""The guided test, in real Chromium over real WebRTC."""

import re

import numpy as np
import pytest
from playwright.async_api import expect

from tests.support.calls import new_id
from tests.support.processes import Daemon
from tests.support.screens import heading, inspect, press, sign_in, until, visit
from tests.support.staff import ALERTING, Staff
from tests.support.voices import MONOTONE, silence
from voxscreen.daemon.data_folder import write_private
from voxscreen.models.folders import find_checkpoint
from voxscreen.pipelines.screening.manifest import Manifest

# It plays in a loop. Whenever the vowel step begins, its seven seconds hold most of an "aah".
PATIENT = np.concatenate([MONOTONE.vowel(3.5), silence(0.7), ALERTING[: round(4.7 * 8000)]])
NOISY_ROOM = np.random.default_rng(0).normal(0, 2000, 80_000).astype(np.int16)
ATTEMPTS = 4


@pytest.fixture
def wary_daemon(tmp_path):
    """Two workers, so that requests land on either, and a threshold that any voice passes."""
    calibration = Manifest.read(find_checkpoint("default")).calibration
    daemon = Daemon(tmp_path, workers=2)
    lowered = calibration.model_copy(update={"thresholds": {"running": -50}})
    write_private(daemon.data_dir / "calibrations" / f"{calibration.model_id}.json", lowered.model_dump_json())
    with daemon:
        yield daemon
    assert "Traceback" not in daemon.log


async def test_patient_completes_the_test_while_staff_watch_review_and_report(wary_daemon, open_browser, tmp_path):
    console, staff, reference = await open_browser(PATIENT), Staff(wary_daemon), new_id()
    link = await make_link(console, staff, reference)
    phone, heard = await console.context.new_page(), []
    phone.on("websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(frame)))  # noqa: PLW0108

    await phone.goto(link)
    await heading(phone, re.compile("short voice test"))
    await inspect(phone, tmp_path, "consent")
    await press(phone, "I agree")
    await inspect(phone, tmp_path, "quiet-room")
    await press(phone, "Check my microphone")
    await heading(phone, "We can hear you")
    await inspect(phone, tmp_path, "microphone")
    await press(phone, "Continue")
    await heading(phone, "Hold “aah”")
    await inspect(phone, tmp_path, "vowel-ready")

    card = console.get_by_role("article").filter(has_text=reference)
    await expect(card).to_contain_text("Listening…")
    await hold_vowel(phone)
    await expect(card.locator(".score")).to_be_visible()
    first_score = await card.locator(".score").inner_text()

    await press(phone, "Start")
    await press(phone, "I have finished")
    await expect(phone.get_by_role("button", name="Try again")).to_be_visible()
    await inspect(phone, tmp_path, "retry")
    await press(phone, "Try again")
    await press(phone, "Start")
    before = call_with(staff, reference)
    await inspect(phone, tmp_path, "passage")
    await until(lambda: has_read_enough(before, call_with(staff, reference)))
    await expect(card.locator(".score")).not_to_have_text(first_score)
    await press(phone, "I have finished")
    await heading(phone, "You have finished")
    await inspect(phone, tmp_path, "done")

    assert {re.search(r'"type": "(\w+)"', frame)[1] for frame in heard} == {"answer", "verdict", "ended"}
    assert not re.search("score|review|threshold", "".join(heard))
    await review_and_report(console, reference)
    await phone.reload()
    await heading(phone, "This link no longer works")
    await inspect(phone, tmp_path, "used-link")


async def make_link(console, staff, reference):
    await sign_in(console, staff)
    await visit(console, "#/invite", "Guided voice test")
    await console.get_by_label("Patient’s id", exact=True).fill(new_id())
    await console.get_by_label("Reference", exact=True).fill(reference)
    await press(console, "Make a link")
    link = await console.get_by_label("The patient’s link").input_value()
    await visit(console, "#/", "Live calls")
    return link


async def hold_vowel(phone):
    """A loaded machine can break up an attempt, and then a patient would try again."""
    for _ in range(ATTEMPTS):
        await press(phone, "Start")
        await heading(phone, "Say “aaah” now")
        await expect(phone.get_by_role("button", name=re.compile("Start|Try again"))).to_be_visible()
        if await phone.get_by_text("Step 4 of 4").is_visible():
            return
        await press(phone, "Try again")
    raise AssertionError("the vowel was never accepted")


def call_with(staff, reference):
    (call,) = staff.post("/v1/search", text=reference)["by_reference"]
    return call


def has_read_enough(before, now):
    has_speech = any(stream.startswith("speech") for stream in now["evidence"])
    return has_speech and now["voice_seconds"] - before["voice_seconds"] >= 7


async def review_and_report(console, reference):
    await console.get_by_role("link", name=re.compile("^Reviews")).click()
    await heading(console, "Reviews")
    await console.get_by_role("link", name=reference).click()
    await expect(console.get_by_text("Flagged for a clinician’s review")).to_be_visible()
    await press(console, "Acknowledge")
    await expect(console.get_by_text("Acknowledged", exact=True)).to_be_visible()
    await console.get_by_role("link", name="Open the report").click()
    await heading(console, "Voice screening report")
    for words in ("Guided test", "Browser processingOff", "Longest held vowel", "Pitch variation", "4 people flagged"):
        await expect(console.get_by_role("main")).to_contain_text(words)


async def test_noisy_room_is_asked_to_retry_and_stopping_withdraws_consent(daemon, open_browser, tmp_path):
    phone, staff, reference = await open_browser(NOISY_ROOM), Staff(daemon), new_id()
    await phone.goto(daemon.url + staff.post("/v1/invitations", reference=reference)["path"])
    for name in ("I agree", "Check my microphone", "Continue", "Start"):
        await press(phone, name)
    await inspect(phone, tmp_path, "vowel")
    await heading(phone, re.compile("We could not hear you clearly|The connection broke up"))

    await press(phone, "Stop and withdraw my consent")

    await heading(phone, "You have stopped the test")
    call = call_with(staff, reference)
    assert (call["reason"], call["live"], call["dropped_seconds"]) == ("consent_withdrawn", False, {})


async def test_declining_or_refusing_the_microphone_sends_nothing_and_keeps_the_link(daemon, open_browser, tmp_path):
    phone, staff, reference = await open_browser(), Staff(daemon), new_id()
    invitation = staff.post("/v1/invitations", reference=reference)
    await phone.goto(daemon.url + invitation["path"])
    await press(phone, "No, thank you")
    await heading(phone, "That is fine")

    await phone.reload()
    await press(phone, "I agree")
    await press(phone, "Check my microphone")
    await heading(phone, "We cannot use your microphone")
    await inspect(phone, tmp_path, "no-microphone")

    assert staff.post("/v1/search", text=reference)["by_reference"] == []
    assert invitation["id"] in [each["id"] for each in staff.get("/v1/invitations")["invitations"]]
