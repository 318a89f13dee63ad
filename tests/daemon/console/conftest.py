import shutil
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.processes import PATIENCE_SECONDS
from tests.support.voices import write_wav

FLAGS = [
    *"--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync".split(),
    "--use-fake-device-for-media-stream",
    "--allow-loopback-in-peer-connection",
]

expect.set_options(timeout=1000 * PATIENCE_SECONDS)


@pytest.fixture
async def open_browser(tmp_path):
    """Starts Chromium and gives a page. `microphone` is allowed, and loops. A script error fails the test."""
    faults = []

    async def start(microphone=None):
        playing = [] if microphone is None else [write_wav(tmp_path / "microphone.wav", microphone)]
        flags = [*FLAGS, *(f"--use-file-for-fake-audio-capture={path}" for path in playing)]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        stack.push_async_callback(browser.close)
        context = await browser.new_context(locale="en-GB", permissions=["microphone"] if playing else [])
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        return await context.new_page()

    async with async_playwright() as playwright, AsyncExitStack() as stack:
        yield start
    assert not faults
