"""The pages in a real browser. With NEGO_SCREENSHOTS=FOLDER, it keeps pictures of them."""

import os
import re
import runpy
import shutil
import socket
from pathlib import Path
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from served import ITEMS, LAMP, TERMS, TOKEN, Talk, events, running

PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 900}
QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
SHOP = Path(__file__).parents[1] / "examples" / "made-up-shop-site"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH; .ci/run installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture(scope="module")
def shops_socket():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.fixture(scope="module")
def site(shops_socket):
    return f"http://127.0.0.1:{shops_socket.getsockname()[1]}"


@pytest.fixture(scope="module")
def client(browser, site, tmp_path_factory):
    flags = "--study", "--listings", SHOP / "listings.csv", "--origin", site
    with running(*flags, "--store", tmp_path_factory.mktemp("pages") / "talks.db") as (_, client):
        yield client


@pytest.fixture(scope="module")
def shop(client, shops_socket, site):
    app = runpy.run_path(SHOP / "shop.py")["create_shop"](str(client.base_url).rstrip("/"), TOKEN)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    (thread := Thread(target=server.run, args=([shops_socket],))).start()
    yield site
    server.should_exit = True
    thread.join()


@pytest.fixture
def visit(browser, client, site):
    """Opens a page, which must raise no error and ask no other site for anything."""
    base, faults = str(client.base_url).rstrip("/"), []
    context = browser.new_context(base_url=base, permissions=["clipboard-read", "clipboard-write"])
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda sent: sent.url.startswith((base, site, "data:")) or faults.append(sent.url))

    def visit(path, size):
        page = context.new_page()
        page.set_viewport_size(size)
        page.goto(path)
        return page

    yield visit
    context.close()
    assert faults == []


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("NEGO_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def by_keys(page, selector, typed="", key="Enter"):
    """Reach a control with Tab alone, and use it."""
    expect(control := page.locator(selector)).to_be_enabled()
    expect(control).to_be_visible()
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            page.keyboard.type(typed)
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {selector}")


def test_a_partner_haggles_on_a_phone_by_keyboard_and_reloads(visit, client):
    talk = Talk(client, brief=LAMP | {"title": "Brass desk lamp"}, minimum=140)
    page = visit(talk.link, PHONE)
    expect(page.locator("#accept")).to_be_disabled()
    by_keys(page, "#text", "Hi! Would you take 120?")
    expect(page.locator(".said")).to_have_count(2)
    by_keys(page, "#terms input", "135")
    expect(page.locator(".said")).to_have_count(4)
    page.reload()
    asked = talk.get()["turns"][-1]["offer"]
    expect(page.locator("#standing")).to_have_text(f"Their offer: ${asked:g}")
    look(page, "partner")
    by_keys(page, "#accept")
    expect(page.locator("#outcome")).to_have_text(f"Deal: ${asked:g}.")
    assert talk.get()["deal"] == asked


def test_a_message_whose_answer_was_lost_counts_once_and_a_partner_can_leave(visit, client):
    talk = Talk(client, "division", ITEMS)
    page = visit(talk.link, DESKTOP)
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("hat").select_option("2")
    page.get_by_label("book").select_option("1")
    page.click("#offer button")
    expect(page.locator("#error")).to_contain_text("try again")
    with page.expect_response("**/messages"):
        page.click("#offer button")
    expect(page.locator(".said")).to_have_count(2)
    look(page, "partner-desktop")
    by_keys(page, "#leave")
    by_keys(page, "#quit")
    expect(page.locator("#outcome")).to_be_visible()  # it has this text while it is hidden too
    expect(page.locator("#outcome")).to_have_text("No deal.")
    assert [turn["offer"] for turn in talk.get()["turns"][::2]] == [{"hat": 2, "book": 1, "ball": 0}, None]


def test_the_owner_starts_takes_over_and_approves_and_text_stays_text(visit):
    page = visit("/", DESKTOP)
    by_keys(page, "#token", "wrong")
    expect(page.locator("#login-error")).to_contain_text("token")
    page.fill("#token", "")
    by_keys(page, "#token", TOKEN)
    page.select_option("#model", "price")
    page.get_by_label("role").select_option("seller")
    for label, text in {"listing price": "200", "title": MARKUP, "facts": "colour = green"}.items():
        page.get_by_label(label).fill(text)
    page.fill("#minimum", "140")
    by_keys(page, "#approval", key="Space")
    by_keys(page, "#start button")
    expect(page.locator("#copy")).to_be_focused()
    expect(page.locator("#list [aria-current=true]")).to_contain_text(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    partner = visit(page.evaluate("navigator.clipboard.readText()"), PHONE)

    by_keys(page, "#log button")
    expect(page.locator("#log table")).to_contain_text("probability")
    by_keys(page, "#charge")
    by_keys(page, "#text", "For you, $150.")
    expect(partner.locator("#standing")).to_have_text("Their offer: $150")
    partner.fill("#text", MARKUP)
    partner.press("#text", "Enter")
    expect(page.locator(".said p").last).to_have_text(MARKUP)
    look(page, "owner")
    by_keys(page, "#charge")
    expect(page.locator("#status")).to_have_text("open")
    partner.click("#accept")
    expect(partner.locator("#waiting")).to_contain_text("approval")
    by_keys(page, "#approve")
    expect(partner.locator("#outcome")).to_have_text("Deal: $150.")
    expect(page.locator("#results")).to_contain_text("price")
    page.set_viewport_size(PHONE)
    page.locator(".said").last.scroll_into_view_if_needed()
    look(page, "owner-phone")
    assert [each.locator("img, .said b, h1 b, h2 b").count() for each in (page, partner)] == [0, 0]


def test_a_supplier_sees_a_terms_step_and_not_its_range_and_shakes_hands(visit, client):
    talk = Talk(client, "terms", TERMS)
    talk.post("messages")
    page = visit(talk.link, PHONE)
    page.get_by_label("price ($, steps of 100)").fill("11500")
    page.click("#offer button")
    expect(page.locator(".said")).to_have_count(3)
    assert talk.get()["turns"][1]["offer"]["price"] == 11500 and not re.search("12,?000", page.content())
    by_keys(page, "#text", "That works for us, I will send the papers over")
    expect(page.locator(".said").last).to_contain_text("Do we have a deal?")
    by_keys(page, "#accept")
    expect(page.locator("#outcome")).to_contain_text("Deal: price")


def test_the_owner_is_asked_before_an_offer_passes_the_minimum(visit, client):
    talk = Talk(client)
    talk.post("take-over")
    page = visit(f"/#token={TOKEN}&talk={talk.id}", DESKTOP)
    page.once("dialog", lambda dialog: dialog.dismiss())
    by_keys(page, "#terms input", "16")
    expect(page.locator("#error")).to_contain_text("past the minimum. It was not sent.")
    assert talk.get()["turns"] == []
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#offer button")
    expect(page.locator("#standing")).to_contain_text("$16")


def test_the_form_starts_every_model_with_its_example(visit, client):
    page = visit(f"/#token={TOKEN}", DESKTOP)
    for model in client.get("/models").json():
        page.select_option("#model", model["name"])
        page.click("#start button")
        expect(page.locator("#list [aria-current=true]")).to_contain_text(model["name"])
        partner = visit(page.input_value("#link"), PHONE)
        expect(partner.locator("#terms label").first).to_be_visible()
        look(partner, f"partner-{model['name']}")
        partner.close()
    assert TOKEN not in page.url


def test_a_visitor_of_the_study_gets_one_conversation_and_a_code(visit, client):
    page = visit("/study", PHONE)
    by_keys(page, "#begin")
    expect(page.locator("#introduction")).to_be_visible()
    look(page, "study")
    link = page.url
    page.goto("/study")
    page.click("#begin")
    page.wait_for_url(link)
    page.click("#leave")
    page.click("#quit")
    by_keys(page, "[name=rating][value='1']", key="ArrowRight")
    look(page, "study-rating")
    by_keys(page, "#rate button")
    expect(page.locator("#thanks")).to_be_visible()
    (found,) = client.get(f"/conversations?code={page.inner_text('#code')}").json()["conversations"]
    assert link.endswith(found["link"]) and found["rating"] == 2


def test_a_visitor_goes_from_the_button_to_a_checkout_and_can_still_write(visit, client, shop):
    page = visit(shop, PHONE)
    chat = page.frame_locator("#bike-1 iframe")
    by_keys(page, "#bike-1 .nego-button")
    chat.locator("#text").fill("Would you take 150?")
    chat.locator("#text").press("Enter")
    expect(chat.locator(".said")).to_have_count(2)
    page.reload()  # the visitor goes on where they were
    page.click("#bike-1 .nego-button")
    expect(chat.locator(".said")).to_have_count(2)
    look(page, "shop")
    chat.locator("#accept").click()
    (started,) = client.get("/conversations?listing=bike-1").json()["conversations"]
    talk = Talk.found(client, started["id"])
    page.wait_for_url(checkout := f"{shop}/checkout/{talk.id}")
    expect(page.locator("#order")).to_have_text(
        f"Green city bike is held for you at ${talk.get()['deal']:g}."
    )
    assert page.request.get(f"{shop}/checkout/{Talk(client).id}").status == 404
    page.click("#pay")
    expect(page.locator("#order")).to_contain_text("You have bought")
    assert page.url == checkout and talk.get()["sale"] == "sold"
    page.goto(shop)
    page.click("#bike-1 .nego-button")
    expect(page.locator("#bike-1 .nego-note")).to_have_text("This is sold.")

    buyer, owner = visit(started["link"], PHONE), visit(f"/#token={TOKEN}", DESKTOP)
    by_keys(buyer, "#text", MARKUP)
    owner.select_option("#filter", "needs_owner")
    owner.locator("#list button", has_text="deal, sold, wrote to you").click()
    expect(owner.locator(".said p").last).to_have_text(MARKUP)
    by_keys(owner, "#text", "Come by on Friday.")
    expect(buyer.locator(".said p").last).to_have_text("Come by on Friday.")
    look(buyer, "partner-after-a-sale"), look(owner, "owner-after-a-sale")
    assert events(client, "message")[-1]["data"]["text"] == MARKUP


def test_the_button_opens_a_customers_own_link_and_serves_no_other_site(visit, client, shop, browser):
    talk, base = Talk.about(client, "ada", "lamp-1"), str(client.base_url).rstrip("/")
    tag = f'<body><script src="{base}/pages/button.js" data-listing="lamp-1" %s></script>'
    page = visit(f"{shop}/checkout/{'0' * 16}", DESKTOP)
    page.set_content(tag % f'data-link="{talk.link}"')
    page.click(".nego-button")
    expect(page.frame_locator("iframe").locator("#heading")).to_contain_text("Brass desk lamp")
    with browser.new_context() as elsewhere:
        (page := elsewhere.new_page()).goto(f"{shop}/checkout/{'0' * 16}".replace("127.0.0.1", "localhost"))
        page.set_content(tag % "")
        page.click(".nego-button")
        expect(page.locator(".nego-note")).to_have_text("The chat cannot be reached.")
    assert len(client.get("/conversations?listing=lamp-1").json()["conversations"]) == 1


def test_the_page_of_routes_needs_no_other_site(visit):
    expect(visit("/docs", DESKTOP).get_by_text("/conversations/{id}/messages").first).to_be_visible()
