"""The pages of a partner, a shop's visitor and a study's, in a real browser."""

import re
import runpy
import socket
from dataclasses import asdict
from pathlib import Path
from threading import Thread

import pytest
import uvicorn
from browsing import CHAIRS, DESKTOP, MARKUP, PHONE, button, by_keys, look, lose_answers, tap_twice, visiting
from playwright.sync_api import expect
from served import ITEMS, LAMP, TOKEN, Talk, events, running

import nego_offline as nego

SHOP = Path(__file__).parents[1] / "examples" / "made-up-shop-site"
CONTRACT = asdict(nego.TermsBrief.load(CHAIRS)) | {"title": "200 office chairs", "partner_role": "supplier"}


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
    with visiting(browser, client, site) as visit:
        yield visit


def offers(talk):
    return [turn["offer"] for turn in talk.get()["turns"] if turn["speaker"]]


def test_a_buyer_haggles_by_keyboard_and_a_new_price_replaces_the_last(visit, client):
    talk = Talk(client, brief=LAMP | {"title": "Brass desk lamp"}, minimum=140)
    page = visit(talk.link, PHONE)
    expect(page.locator("h1")).to_have_text("You are the buyer of Brass desk lamp, listed at $200.")
    expect(page.locator("#accept")).to_be_disabled()
    by_keys(page.locator("#text"), "Hi! Would you take 100?")
    expect(price := page.get_by_label("Price in your offer")).to_have_value("100")
    by_keys(price, "110")
    page.keyboard.type("120\n")
    expect(page.locator(".said")).to_have_count(6)
    price.click()
    page.keyboard.type("130")
    tap_twice(button(page, "Offer $130"))
    expect(page.locator(".said")).to_have_count(8)
    page.reload()
    expect(price).to_have_value("130")
    assert offers(talk) == [100, 110, 120, 130]
    look(page, "sale")
    by_keys(page.locator("#accept"))
    asked = talk.get()["turns"][-1]["offer"]
    expect(page.locator(".deal-card")).to_contain_text(f"${asked:g}")
    assert not talk.get()["done"]
    by_keys(button(page, "Confirm"))
    expect(page.locator("#deal-title")).to_have_text("Deal")
    assert talk.get()["deal"] == asked
    look(page, "sale-done")


def test_a_share_is_never_nothing_by_default_and_a_lost_answer_counts_once(visit, client):
    talk = Talk(client, "division", ITEMS)
    page = visit(talk.link)
    button(page, "Send offer").click()
    look(page, "division-empty")
    assert offers(talk) == []
    for item, count in {"Hat": "2 of 2", "Book": "1 of 1", "Ball": "0 of 3"}.items():
        page.get_by_label(item).select_option(label=count)
    lose_answers(page, "**/messages")
    button(page, "Send offer").click()
    expect(page.locator(".error")).to_contain_text("try again")
    with page.expect_response("**/messages"):
        button(page, "Send offer").click()
    expect(page.locator(".error")).to_be_hidden()
    expect(page.locator("#offer thead")).to_contain_text("You ask for")
    look(page, "division")
    by_keys(page.locator("#leave"))
    by_keys(button(page, "Leave for good"))
    expect(page.locator("#deal-title")).to_have_text("No deal")
    assert offers(talk) == [{"hat": 2, "book": 1, "ball": 0}, None]


def test_what_is_sent_during_a_slow_request_waits_its_turn(visit, client):
    talk, held = Talk(client), []
    page = visit(talk.link)
    page.route("**/messages", lambda route: route.continue_() if held else held.append(route))
    by_keys(page.locator("#text"), "100")
    expect(button(page, "Send")).to_have_attribute("aria-busy", "true")
    by_keys(page.locator("#text"), "110")
    expect(page.locator(".sending")).to_have_count(2)
    held[0].continue_()
    expect(page.locator(".said:not(.sending)")).to_have_count(4)
    assert offers(talk) == [100, 110]


def test_a_suppliers_controls_follow_the_talk_and_all_terms_fit_a_phone(visit, client):
    talk = Talk(client, "terms", CONTRACT, opens=True, approval=True)
    page = visit(talk.link, PHONE)
    expect(page.locator("h1")).to_have_text("You are the supplier, in a contract about 200 office chairs.")
    expect(page.get_by_label("Price in your offer")).to_have_value("8000")
    by_keys(page.locator("#text"), "$11,500, six weeks, no warranty, net 30")
    expect(page.get_by_label("Delivery in your offer")).to_have_value("42")
    by_keys(page.get_by_label("Price in your offer"), "11000", key="ArrowDown")
    expect(page.locator(".changed")).to_have_count(1)
    look(page, "contract")
    button(page, "Send offer").click()
    expect(page.locator(".said")).to_have_count(5)
    assert offers(talk)[-1] == {"price": 10_900, "delivery": 42, "warranty": "none", "payment": "net 30"}
    standing = talk.get()["standing"]["offer"]
    assert page.inner_text("body").count(f"${standing['price']:,}") == 1
    assert not re.search("12,?000", page.content())  # the end of the range

    for height, focus in ((568, "#text"), (300, "#text"), (300, ".offer input >> nth=0")):  # a keyboard opens
        page.set_viewport_size({"width": 320, "height": height})
        page.focus(focus)
        for row in [*page.locator("#offer tbody tr").all(), page.locator(focus)]:
            expect(row).to_be_in_viewport(ratio=0.99)
        assert page.locator("#log").bounding_box()["height"] >= 60
        expect(page.locator(".said").last).to_be_in_viewport()
    page.set_viewport_size(PHONE)

    by_keys(page.locator("#text"), "That works for us, I will send the papers over")
    expect(page.locator("#deal-title")).to_have_text("Confirm this deal?")
    expect(page.locator(".deal-card tbody tr")).to_have_count(4)
    look(page, "handshake")
    by_keys(button(page, "Confirm"))
    expect(page.locator("#deal-title")).to_contain_text("approval")
    look(page, "contract-pending")
    talk.post("approve", deal=standing)
    expect(page.locator("#deal-title")).to_have_text("Deal")


def test_a_bad_link_gets_a_page_and_a_lost_connection_shows_until_it_is_back(visit, client):
    talk = Talk(client)
    for path in (f"{talk.link}x", f"{talk.link}/x/y"):
        expect((page := visit(path)).locator("h1")).to_have_text("This link leads nowhere")
        assert page.evaluate("document.styleSheets[0].cssRules.length")
    look(page, "bad-link")
    assert client.get("/conversations/nothing").json() == {"detail": "There is no such conversation."}
    page.goto(talk.link)
    expect(page.locator("#text")).to_be_visible()
    page.context.set_offline(True)
    by_keys(page.locator("#text"), "100")
    expect(page.locator(".error")).to_contain_text("cannot be reached")
    expect(page.locator(".lost")).to_contain_text("connection is lost")
    look(page, "partner-offline")
    page.context.set_offline(False)
    expect(page.locator(".lost")).to_be_hidden()
    expect(page.locator(".error")).to_be_hidden()
    expect(page.locator("#text")).to_have_value("100")


def test_a_visitor_of_the_study_gets_one_conversation_a_goal_and_a_code(visit, client):
    page = visit("/study", PHONE)
    look(page, "study")
    lose_answers(page, "**/study")
    by_keys(page.locator("#begin"))
    expect(page.locator(".error")).to_contain_text("try again")
    page.reload()
    page.click("#begin")
    expect(page.locator("#introduction")).to_contain_text("Your points")
    look(page, "study-goal")
    link = page.url
    page.goto("/study")
    page.click("#begin")
    page.wait_for_url(link)
    assert sum(row["begun"] for row in client.get("/results").json() if row["study"]) == 1
    by_keys(button(page, "Got it"))
    page.click("#leave")
    button(page, "Leave for good").click()
    expect(page.locator(".deal-card")).to_contain_text("You earned 0 of 10 points")
    by_keys(page.get_by_label("very bad"), key="ArrowRight")
    look(page, "study-rating")
    by_keys(button(page, "Get the completion code"))
    expect(page.locator("#thanks")).to_be_visible()
    (found,) = client.get(f"/conversations?code={page.inner_text('#code')}").json()["conversations"]
    assert link.endswith(found["link"]) and found["rating"] == 2

    owner = visit(f"/#token={TOKEN}")
    owner.fill("#search", found["code"].lower())
    expect(owner.locator(".inbox li")).to_have_count(1)
    owner.fill("#search", f"{found['code']}-%")
    expect(owner.locator(".lists")).to_have_text("No conversation matches.")


def test_a_visitor_goes_from_the_button_to_a_checkout_and_can_still_write(visit, client, shop):
    page = visit(shop, PHONE)
    chat = page.frame_locator("#bike-1 iframe")
    by_keys(page.locator("#bike-1 .nego-button"))
    chat.locator("#text").fill("Would you take 150?")
    chat.locator("#text").press("Enter")
    expect(chat.locator(".said")).to_have_count(2)
    page.reload()  # the visitor goes on where they were
    page.click("#bike-1 .nego-button")
    expect(chat.locator(".said")).to_have_count(2)
    look(page, "shop")
    chat.locator("#accept").click()
    chat.locator("#confirm").click()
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

    buyer, owner = visit(started["link"], PHONE), visit(f"/#token={TOKEN}")
    by_keys(buyer.locator("#text"), MARKUP)
    owner.locator("#waiting a", has_text="Deal, sold: wrote to you").click()
    expect(owner.locator(".said p").last).to_have_text(MARKUP)
    by_keys(owner.locator("#text"), "Come by on Friday.")
    expect(buyer.locator(".said p").last).to_have_text("Come by on Friday.")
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
