"""Every screen of the console, at phone and desktop width: empty, busy and failing."""

import re
import sqlite3
from contextlib import AsyncExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from playwright.async_api import expect

from tests.support.calls import open_stream, stream_call
from tests.support.processes import Daemon
from tests.support.screens import heading, inspect, press, sign_in, visit
from tests.support.staff import ALERTING, HOSTILE, QUIET, Staff
from tests.support.voices import LIVELY, MONOTONE, silence, talk

SCREENS = {
    "": "Live calls",
    "reviews": "Reviews",
    "calls": "Calls",
    "search": "Search",
    "invite": "Guided voice test",
    "upload": "Upload a recording",
    "erase": "Erase a patient",
}
NOISE = np.random.default_rng(0).normal(0, 2000, 5 * 8000).astype(np.int16)


@pytest.mark.timeout(900)
async def test_every_screen_is_accessible_and_fits(tmp_path, open_browser):
    page = await open_browser()

    async def look(name, address=None, title=None):
        if address is not None:
            await visit(page, f"#/{address}", title)
        await inspect(page, tmp_path, name)

    with Daemon(tmp_path) as daemon:
        staff = Staff(daemon, "admin", "ENT clinic desk")
        await refused_at_sign_in(page, daemon, look)
        await sign_in(page, staff)
        for address, title in SCREENS.items():
            await look(f"empty-{address or 'live'}", address, title)
        await place_calls(daemon, staff)
        await past_calls(page, staff, look)
        await forms(page, look)
        async with AsyncExitStack() as stack:
            await live_calls(page, daemon, stack, look)
        await look("error-not-found", "call?id=gone", "Not found")
    await expect(page.get_by_text("No connection since")).to_be_visible()
    await look("error-unreachable", "reviews", "This page could not be loaded")


async def refused_at_sign_in(page, daemon, look):
    await page.goto(daemon.url)
    await page.get_by_label("Your token").fill("wrong")
    await press(page, "Sign in")
    await expect(page.get_by_text("That token is not valid")).to_be_visible()
    await look("error-sign-in")


async def place_calls(daemon, staff):
    for number, intonation in enumerate([4, 3.5, 3.2, 0.6, 0.5]):
        voice = replace(MONOTONE, intonation=intonation, seed=number, pitch_hz=128 - 2 * number)
        audio = np.concatenate([voice.vowel(3), silence(1), talk(voice)]) if number < 4 else ALERTING
        await stream_call(daemon, audio, call_id=f"visit-{number}", caller_id="P-1", reference=f"ENT-204{number}")
    await stream_call(daemon, QUIET, call_id="quiet", caller_id="P-2", reference="ENT-2051")
    await stream_call(daemon, NOISE, call_id="noisy", reference="ENT-2052")
    await stream_call(daemon, ALERTING, call_id="hostile", reference=HOSTILE + "W" * 100, synthetic=True)
    for call_id in ("confirmed", "ruled_out", "acknowledged", "voided"):
        await stream_call(daemon, ALERTING, call_id=call_id, caller_id=call_id)
        if call_id != "voided":
            staff.post("/v1/reviews/decide", call_id=call_id, status=call_id)
    staff.post("/v1/calls/void", call_id="voided", cause="someone_else_spoke")
    with closing(sqlite3.connect(daemon.data_dir / "voxscreen.db", timeout=30)) as store, store:
        months_earlier = "started_at - (4 - substr(call_id, 7)) * 6e6"
        store.execute(f"UPDATE calls SET started_at = {months_earlier} WHERE call_id LIKE 'visit-%'")  # noqa: S608


async def past_calls(page, staff, look):
    caller = staff.get("/v1/calls/visit-4")["caller"]
    await look("busy-reviews", "reviews", "Reviews")
    await expect(page.get_by_text("1 of 2 people")).to_be_visible()
    await look("busy-calls", "calls", "Calls")
    await look("busy-patient", f"patient?id={caller}", f"Patient {caller[:6]}")
    await look("call-voided", "call?id=voided", "Call voided")
    await look("call-no-flag", "call?id=quiet", "ENT-2051")
    await look("call-review", "call?id=visit-4", "ENT-2044")
    await expect(page.get_by_text("most people who are flagged do not have")).to_be_visible()
    await press(page, "Void…")
    await look("call-void-dialog")
    await page.keyboard.press("Escape")
    await look("report-not-assessable", "report?id=noisy", "Voice screening report")
    await look("report-review", "report?id=visit-4", "Voice screening report")
    for call_id in ("visit-3", "hostile"):
        await visit(page, f"#/report?id={call_id}", "Voice screening report")
        for paper in ("A4", "Letter"):
            printed = await page.pdf(path=staff.daemon.folder / f"{call_id}-{paper}.pdf", format=paper)
            assert len(re.findall(rb"/Type\s*/Page\b", printed)) == 1
    await page.get_by_role("searchbox").fill("P-1")
    await press(page, "Search")
    await expect(page.get_by_role("link", name="ENT-204")).to_have_count(5)
    await look("busy-search")
    await look("busy-audit", "audit", "Audit log")


async def forms(page, look):
    await visit(page, "#/invite", "Guided voice test")
    await page.get_by_label("Reference", exact=True).fill("ENT-2060")
    await press(page, "Make a link")
    await expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    await look("busy-invite")

    await visit(page, "#/tokens", "Tokens")
    await page.get_by_label("Name").fill("Main PBX")
    await page.get_by_label("Ingest").check()
    await press(page, "Make a token")
    await expect(page.get_by_role("button", name="Revoke…")).to_have_count(2)
    await look("busy-tokens")

    await visit(page, "#/upload", "Upload a recording")
    await page.get_by_label("Recording").set_input_files({"name": "a.wav", "mimeType": "audio/wav", "buffer": b"text"})
    await page.get_by_label("has consented").check()
    await press(page, "Screen the recording")
    await expect(page.get_by_text("The recording is not audio")).to_be_visible()
    await look("error-upload")


async def live_calls(page, daemon, stack, look):
    pause = silence(1)
    for reference, audio, consent in (
        ("ENT-2061", ALERTING, True),
        ("ENT-2062", QUIET, True),
        ("ENT-2063", np.concatenate([LIVELY.speech(3), pause, NOISE]), True),
        ("ENT-2064", pause, False),
    ):
        facts = {"call_id": reference, "reference": reference, "consent": consent, "synthetic": True}
        facts["caller_id"] = "P-3" if audio is QUIET else None
        socket = await stack.enter_async_context(open_stream(daemon, **facts))
        await socket.send_bytes(bytes(np.concatenate([audio, pause])))
    await visit(page, "#/", "Live calls")
    for words in ("past the threshold", "Below the threshold so far", "background noise", "no consent was recorded"):
        await expect(page.get_by_role("article").filter(has_text=words)).to_have_count(1)
    patient = page.get_by_role("article").get_by_role("link", name="Patient")
    await expect(patient).to_have_attribute(
        "href", f"#/patient?id={daemon.request('GET', '/v1/calls/ENT-2062')[1]['caller']}"
    )
    await look("busy-live")
    await page.get_by_role("link", name="ENT-2061").click()
    await heading(page, "ENT-2061")
    await look("call-live")
