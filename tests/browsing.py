"""What the tests of the pages share. With NEGO_SCREENSHOTS=FOLDER, they keep a picture of each state."""

import os
import re
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE, DESKTOP = {"width": 320, "height": 568}, {"width": 1280, "height": 800}
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
CHAIRS = Path(__file__).parents[1] / "examples" / "made-up-procurement.toml"
JARGON = r"None|null|undefined|NaN|\[object|[Hh]eader|pattern|Idempotency|past_minimum|\{\""
expect.set_options(timeout=30_000)


@contextmanager
def visiting(browser, client, *sites):
    """Gives a function that opens a page, which must raise no error and ask no other site for anything."""
    base, faults = str(client.base_url).rstrip("/"), []
    allowed = base, "data:", "blob:", *sites
    context = browser.new_context(base_url=base, permissions=["clipboard-read", "clipboard-write"])
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda sent: sent.url.startswith(allowed) or faults.append(sent.url))

    def visit(path, size=DESKTOP):
        page = context.new_page()
        page.set_viewport_size(size)
        page.goto(path)
        return page

    yield visit
    context.close()
    assert faults == []


def look(page, name):
    """The page as it stands must pass axe, fit the width and speak plainly: on a phone and on a desktop."""
    folder, size = os.environ.get("NEGO_SCREENSHOTS"), page.viewport_size
    views = list(product((PHONE, DESKTOP), ("dark", "light")))
    for view, scheme in views if folder else views[::3]:
        page.set_viewport_size(view)
        page.emulate_media(color_scheme=scheme)
        if folder:
            page.screenshot(path=Path(folder, f"{name}-{view['width']}-{scheme}.png"))
        found = Axe().run(page).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] != "minor"] == []
        wide = "[document.documentElement, ...document.querySelectorAll('main, .log, .dock')]"
        assert page.evaluate(f"{wide}.every((each) => each.scrollWidth <= each.clientWidth)")
    assert not re.findall(JARGON, page.inner_text("body"))
    page.set_viewport_size(size)


def by_keys(control, typed="", key="Enter"):
    """Reach a control with Tab alone, and use it."""
    expect(control).to_be_enabled()
    expect(control).to_be_visible()
    for _ in range(150):
        if control.evaluate("control => control === document.activeElement"):
            control.page.keyboard.type(typed)
            return control.page.keyboard.press(key)
        control.page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {control}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tap_twice(control):
    """Two single taps, as a phone sends them."""
    expect(control).to_be_visible()
    control.evaluate("async (it) => { it.click(); await new Promise((f) => setTimeout(f, 80)); it.click(); }")


def lose_answers(page, route, times=3):
    """The server gets the request and the page's own tries again, and their answers are lost."""

    def lose(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch(), route.abort(), lost.append(route)
        if len(lost) == times:
            page.unroute(pattern)

    lost, pattern = [], route
    page.route(pattern, lose)
