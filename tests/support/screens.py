"""Looking at the console's pages. Run pytest with --basetemp to keep the screenshots."""

import asyncio

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from tests.support.processes import eventually

WIDTHS = {"phone": {"width": 375, "height": 667}, "desktop": {"width": 1280, "height": 800}}
AXE = Axe().axe_script
FINDINGS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .map(({id, impact, nodes}) => `${impact} ${id}: ${nodes[0].html}`)"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


async def inspect(page, folder, name):
    """At each width: take a screenshot, and insist on no axe finding of any impact and no sideways scrolling."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE)
    for width, size in WIDTHS.items():
        await page.set_viewport_size(size)
        await page.screenshot(path=folder / f"{name}-{width}.png", full_page=True)
        assert await page.evaluate(FINDINGS) == [], (name, width)
        assert await page.evaluate(OVERFLOW) == 0, (name, width)


async def heading(page, text):
    await expect(page.get_by_role("heading", level=1)).to_have_text(text)


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def sign_in(page, staff):
    await page.goto(f"{staff.url}/#token={staff.token}")
    await heading(page, "Live calls")


async def visit(page, address, title):
    """Waits for the new screen even when it has the old one's heading."""
    await page.evaluate("document.querySelector('main').replaceChildren()")
    await page.evaluate("(to) => { history.pushState(null, '', to); dispatchEvent(new Event('hashchange')) }", address)
    await heading(page, title)


async def until(condition):
    """`eventually`, with the loop left free to drive the browser."""
    return await asyncio.to_thread(eventually, condition)
