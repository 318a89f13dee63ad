"""In a real browser: text stays text, other sites get nothing, and the keyboard is enough."""

import json
import re

from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from tests.support.calls import START, new_id, open_stream, stream_call
from tests.support.screens import heading, press, sign_in, visit
from tests.support.staff import ALERTING, HOSTILE, Staff
from tests.support.voices import write_wav

MOST_TABS = 200
ATTEMPTS_FROM_ANOTHER_SITE = """async ([url, start]) => {
  const outcome = (promise) => promise.then((reply) => reply.type, () => "blocked");
  const blind = { method: "POST", mode: "no-cors", credentials: "include" };
  const socket = new WebSocket(url.replace("http", "ws") + "/v1/stream");
  const stream = new Promise((resolve) => {
    socket.onopen = () => resolve("opened");
    socket.onerror = () => resolve("blocked");
  });
  const frame = Object.assign(document.createElement("iframe"), { src: url });
  await new Promise((resolve) => { frame.onload = resolve; document.body.append(frame); });
  await fetch(url + "/v1/calls/void", { ...blind, body: JSON.stringify({ call_id: start.call_id, cause: "other" }) });
  await fetch(url + "/v1/calls", { ...blind, body: JSON.stringify({ ...start, consent: false }) });
  return { read: await outcome(fetch(url + "/v1/calls", { credentials: "include" })), stream: await stream };
}"""


async def test_hostile_reference_stays_text_and_a_patient_id_stays_out_of_addresses(daemon, open_browser):
    page, staff, patient, addresses = await open_browser(), Staff(daemon, "admin"), new_id(), []
    reference, call_id = f"{new_id()} {HOSTILE}", f"../{HOSTILE}{new_id()}"
    page.on("request", lambda request: addresses.append(request.url))
    staff.post("/v1/invitations", reference=reference)
    await sign_in(page, staff)

    async def shows_it_as_text():
        await expect(page.get_by_role("main").get_by_text(reference).first).to_be_visible()
        assert await page.locator("main img").count() == 0
        addresses.append(page.url + await page.title())

    async with open_stream(daemon, call_id=call_id, caller_id=patient, reference=reference) as socket:
        await socket.send_bytes(bytes(ALERTING))
        await shows_it_as_text()
        await expect(page.get_by_role("article").filter(has_text=reference)).to_contain_text("past the threshold")
    daemon.result(call_id)
    for address, title in {"reviews": "Reviews", "calls": "Calls", "invite": "Guided voice test"}.items():
        await visit(page, f"#/{address}", title)
        await shows_it_as_text()
    for text in (reference, patient):
        await page.get_by_role("searchbox").fill(text)
        await press(page, "Search")
        await expect(page.get_by_text(f"Results for {text}")).to_be_visible()
        await shows_it_as_text()
    for link, title in (
        (reference, reference),
        ("Open the report", "Voice screening report"),
        ("Patient", re.compile("^Patient")),
    ):
        await page.get_by_role("link", name=link).click()
        await heading(page, title)
        await shows_it_as_text()

    assert not await page.evaluate("'hacked' in window")
    kept = json.dumps(addresses) + await page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert patient not in kept + daemon.log
    assert staff.token not in page.url
    assert all(address.startswith(daemon.url) for address in addresses)


async def test_another_site_cannot_use_a_signed_in_browser(daemon, open_browser):
    page, staff, call_id = await open_browser(), Staff(daemon, "admin"), new_id()
    await stream_call(daemon, ALERTING, call_id=call_id)
    await page.goto(daemon.url)
    await page.get_by_label("Your token").fill(staff.token)
    await page.get_by_label("Stay signed in").check()
    await press(page, "Sign in")
    await heading(page, "Live calls")

    async def home(_):
        return web.Response(text="<body></body>", content_type="text/html")

    # Another port of the same host is the hardest case: it would be sent any cookie.
    site = web.Application()
    site.router.add_get("/", home)
    async with TestServer(site) as server:
        await page.goto(str(server.make_url("/")))
        outcomes = await page.evaluate(ATTEMPTS_FROM_ANOTHER_SITE, [daemon.url, START | {"call_id": call_id}])

    assert outcomes == {"read": "blocked", "stream": "blocked"}
    assert not page.frames[1].url.startswith(daemon.url)
    assert daemon.result(call_id)["outcome"] == "review"
    assert await page.context.cookies() == []


async def tab_to(page, name):
    """By its own text, or its label's."""
    focused = "(document.activeElement.labels?.[0] ?? document.activeElement).textContent"
    for _ in range(MOST_TABS):
        await page.keyboard.press("Tab")
        if (await page.evaluate(focused)).startswith(name) and await page.locator("body :focus").count():
            return
    raise AssertionError(f"Tab never reached {name}")


async def test_staff_can_upload_review_void_and_export_by_keyboard(daemon, open_browser, tmp_path):
    page, staff, reference = await open_browser(), Staff(daemon), new_id()

    async def use(name, key="Enter"):
        await tab_to(page, name)
        await page.keyboard.press(key)

    await page.goto(daemon.url)
    await heading(page, "Sign in")
    await tab_to(page, "Your token")
    await page.keyboard.type(f"{staff.token}\n")
    await heading(page, "Live calls")
    await use("Upload")
    await heading(page, "Upload a recording")
    await page.get_by_label("Recording").set_input_files(write_wav(tmp_path / "a.wav", ALERTING))
    await tab_to(page, "Reference")
    await page.keyboard.type(reference)
    await use("The patient has consented", "Space")
    await use("Screen the recording")
    await heading(page, reference)

    await use("Parkinson’s was diagnosed", "ArrowDown")
    await use("Record diagnosis")
    await expect(page.get_by_text("Parkinson’s ruled out")).to_be_visible()
    await use("Void…")
    await page.keyboard.press("Space")
    await use("Void the call")
    await expect(page.get_by_text(f"Voided by {staff.name}")).to_be_visible()
    await use("Calls")
    await heading(page, "Calls")
    async with page.expect_download() as download:
        await use("Export as CSV")
    assert reference in (await (await download.value).path()).read_text()

    daemon.request("DELETE", f"/v1/tokens/{staff.name}")
    await heading(page, "Sign in")
    assert reference not in await page.content()


async def test_admin_erases_a_patient_after_confirming(daemon, open_browser):
    page, admin, patient = await open_browser(), Staff(daemon, "admin"), new_id()
    await stream_call(daemon, ALERTING, caller_id=patient)
    await sign_in(page, admin)
    await visit(page, "#/erase", "Erase a patient")
    await page.get_by_label("Patient’s id", exact=True).fill(patient)

    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("cannot be recalled")
    await page.keyboard.press("Enter")
    assert len(admin.post("/v1/search", text=patient)["of_patient"]) == 1
    await press(page, "Erase…")
    await press(page, "Erase for good")

    await expect(page.get_by_text("Erased, with 1 call.")).to_be_visible()
    assert admin.post("/v1/search", text=patient)["of_patient"] == []
