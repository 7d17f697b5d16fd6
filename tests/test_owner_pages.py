"""The owner's page, in a real browser."""

import re

import pytest
from browsing import CHAIRS, MARKUP, PHONE, button, by_keys, look, lose_answers, tap_twice, visiting
from playwright.sync_api import expect
from served import LAMP, TERMS, TOKEN, Talk, put, running

import nego_offline as nego


@pytest.fixture(scope="module")
def client(browser, tmp_path_factory):
    with running("--store", tmp_path_factory.mktemp("pages") / "talks.db") as (_, client):
        yield client


@pytest.fixture
def visit(browser, client):
    with visiting(browser, client) as visit:
        yield visit


def field(page, label):
    return page.get_by_label(label, exact=True)


def opened(page, client):
    expect(page.locator("#talk")).to_be_visible()
    return Talk.found(client, re.search(r"talk=(\w+)", page.url)[1])


def test_a_contract_goes_from_the_empty_page_to_its_link_and_to_a_file(visit, client):
    page = visit(f"/#token={TOKEN}")
    expect(page.locator(".lists")).to_contain_text("No conversations yet")
    by_keys(page.get_by_role("link", name="New conversation"))
    field(page, "Model").select_option("terms")
    look(page, "new-empty")
    field(page, "Partner").fill("Acme")
    field(page, "What the contract is for").fill("200 office chairs")
    points = {
        "price": {8000: 45, 12000: 0},
        "delivery": {14: 25, 56: 0},
        "warranty": {"none": 0, "one year": 12, "two years": 18},
        "payment": {"on order": 0, "net 30": 12},
    }
    for at, (name, table) in enumerate(points.items(), 1):
        if at > 1:
            button(page, "Add term").click()
        term, noun = page.locator(".term").last, "Value" if at < 3 else "Option"
        field(term, "Name").fill(name)
        if noun == "Option":
            field(term, "Kind").select_option("options")
        else:
            field(term, "Unit").fill("$" if name == "price" else "days")
        for row, (value, worth) in enumerate(table.items(), 1):
            if row > 2:
                button(page, f"Add option of term {at}").click()
            field(page, f"{noun} {row} of term {at}").fill(str(value))
            field(page, f"Points {row} of term {at}").fill(str(worth))
    page.get_by_role("link", name="Inbox").click(), page.go_back()  # which loses nothing
    field(page, "Walk-away points").fill("120")
    expect(page.locator("#preview")).to_contain_text("No package meets the walk-away points of 120")
    field(page, "Walk-away points").fill("40")
    field(page, "Deadline").fill("12")
    expect(page.locator("#preview tbody tr").first).to_have_text(re.compile(r"Price\$8,000\$[\d,]+\$12,000"))
    expect(page.locator("#preview tbody tr").last).to_have_text(
        re.compile(r"100 points40\.?\d* points0 points")
    )
    look(page, "new-contract")
    with page.expect_download() as saving:
        button(page, "Save as TOML").click()
    saving.value.save_as("chairs.toml")
    more = {"price": 100, "delivery": 1}, {"price": "$", "delivery": "days"}, 40
    assert nego.TermsBrief.load("chairs.toml") == nego.TermsBrief(points, *more, title="200 office chairs")

    lose_answers(page, "**/conversations")
    tap_twice(button(page, "Start and get the link"))
    expect(page.locator(".beside > .error")).to_contain_text("try again")
    button(page, "Start and get the link").click()
    talk = opened(page, client).get()
    assert len(client.get("/conversations").json()["conversations"]) == len(talk["turns"]) == 1
    assert (talk["customer"], talk["minimum"], talk["turns_left"]) == ("Acme", 40, 11)
    expect(page.locator("#facts")).to_contain_text("Walk-away points: 40 points")
    look(page, "started")
    by_keys(page.locator("#copy"))
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith(talk["link"]) and TOKEN not in page.url


def test_a_limit_is_named_for_the_role_and_never_carries_over(visit, client, tmp_path):
    page = visit(f"/#token={TOKEN}&page=new")
    field(page, "Model").select_option("division")
    button(page, "Fill in an example").click()
    field(page, "Fewest points").fill("5")
    look(page, "new-division")
    field(page, "Model").select_option("price")
    field(page, "Your side").select_option("seller")
    field(page, "Listing price").fill("200")
    expect(field(page, "Lowest price")).to_have_value("")
    expect(field(page, "Lowest price")).to_have_attribute("placeholder", "100")
    field(page, "Lowest price").fill("140")
    field(page, "Your side").select_option("buyer")
    expect(field(page, "Highest price")).to_have_value("")

    (broken := tmp_path / "mine.toml").write_text("[points]\nrate = { 9.50 = 45, 12.00 = 0 }")
    page.set_input_files("[type=file]", broken)
    expect(page.locator(".card > .error")).to_contain_text('in quotes: "9.50"')
    page.set_input_files("[type=file]", CHAIRS)
    expect(field(page, "Walk-away points")).to_have_value("35")
    expect(page.locator(".card > .error")).to_be_hidden()
    button(page, "Start and get the link").click()
    assert nego.TermsBrief(**opened(page, client).get()["brief"]) == nego.TermsBrief.load(CHAIRS)


def test_the_owner_answers_a_call_for_a_person_and_sees_each_move_before_it_is_made(visit, client):
    talk = Talk(client, brief=LAMP | {"title": MARKUP}, minimum=140, customer="Ada", approval=True)
    talk.say("Would you take 100?"), talk.say("120 then"), talk.say("Can I talk to a real person please?")
    Talk(client)
    page, partner = visit(f"/#token={TOKEN}"), visit(talk.link, PHONE)
    expect(page).to_have_title("(1) Inbox")
    expect(row := page.locator(".inbox li a").first).to_contain_text(f"{MARKUP}nowAdaAsked for a person$")
    look(page, "inbox")
    by_keys(row)
    expect(page.locator("#facts")).to_contain_text("Lowest price: $140. Deals wait for your approval.")
    expect(page.locator("#plot")).to_have_attribute("aria-label", re.compile(r"partner's: \$100, \$120\."))
    by_keys(button(page, "Why?").first)
    expect(page.locator(".reason > p")).to_have_text(re.compile(r"It chose .* \$\d+ better than your limit"))
    look(page, "talk")

    tap_twice(page.locator("#charge"))
    by_keys(page.locator("#text"), "I can do 16", key="End")
    expect(page.locator("#reading")).to_have_text("These words make an offer: $16 ($124 past your limit).")
    page.keyboard.press("Enter")
    expect(page.locator("dialog h2")).to_have_text("This is past your limit")
    look(page, "past-limit")
    page.keyboard.press("Enter")  # on Cancel
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.type("0\n")
    expect(page.locator("dialog")).to_contain_text("$160")
    assert len(talk.get()["turns"]) == 6
    page.keyboard.press("Enter")
    expect(partner.locator(".theirs mark")).to_have_text("$160")
    expect(field(page, "Price in your offer ($)")).to_have_value("160")
    expect(page).to_have_title("Inbox")
    by_keys(partner.locator("#text"), MARKUP)
    expect(page.locator("#waiting")).to_contain_text("Waits for your reply")
    look(page, "taken-over")
    by_keys(field(page, "Price in your offer ($)"), "130")
    by_keys(button(page, "Send it anyway"))
    expect(partner.locator(".theirs mark")).to_have_text("$130")
    partner.click("#accept"), partner.click("#confirm")
    expect(page.locator(".deal-card")).to_contain_text("$10 past your limit")
    by_keys(button(page, "Approve"))
    expect(partner.locator("#deal-title")).to_have_text("Deal")
    assert talk.get()["deal"] == 130
    assert [each.locator("img, .said b, h1 b, h2 b").count() for each in (page, partner)] == [0, 0]


def test_a_pending_contract_can_be_read_on_a_phone_and_a_no_asks_first(visit, client):
    talk = Talk(client, "terms", TERMS, approval=True, opens=True)
    talk.move("accept")
    page = visit(f"/#token={TOKEN}&talk={talk.id}", PHONE)
    for row in page.locator(".deal-card tr").all():
        assert row.bounding_box()["height"] < 30
    expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    look(page, "pending")
    by_keys(button(page, "Decline and end"))
    by_keys(button(page, "Cancel"))
    expect(page.locator("#decline")).not_to_have_attribute("aria-busy", "true")
    page.click("#decline")
    expect(page.locator("dialog")).to_be_visible()
    page.goto("/#page=inbox")  # a question does not outlast its conversation's view
    expect(page.locator("dialog")).to_have_count(0)
    page.go_back()
    assert talk.get()["status"] == "pending"
    page.click("#decline")
    button(page.locator("dialog"), "Decline and end").click()
    expect(page.locator("#deal-title")).to_have_text("No deal")
    button(page, "Details").click()
    look(page, "details")
    button(page, "Delete conversation").click()
    button(page, "Delete").click()
    expect(page.locator(".inbox")).to_be_visible()
    assert client.get(f"/conversations/{talk.id}").status_code == 404


def test_a_listing_is_added_and_changed_and_its_sales_are_in_the_results(visit, client):
    put(
        client,
        "rug",
        brief=LAMP | {"title": "Rug", "currency": "€", "context": {"category": "Floors"}},
        stock=5,
    )
    page = visit(f"/#token={TOKEN}&page=catalogue")
    page.get_by_role("link", name="Add a listing").click()
    for label, text in {
        "Id": "rug",
        "What is for sale": "Desk",
        "Listing price": "300",
        "Currency": "€",
    }.items():
        field(page, label).fill(text)
    button(page, "Save the listing").click()
    expect(page.locator(".beside > .error")).to_contain_text("already")
    field(page, "Id").fill("desks/1")
    field(page, "Id").press("Enter")
    expect(page.locator("tbody tr")).to_contain_text("Listed at €300. Lowest price: €150")
    page.get_by_label("Search the listings").fill("floors")
    page.get_by_role("link", name="Rug").click()
    field(page, "Lowest price").fill("150")
    look(page, "listing")
    for listing, price in (("rug", 200), ("rug", 200), ("desks/1", 300)):  # while the form is open
        Talk.about(client, listing=listing).move("propose", price)
    button(page, "Save the listing").click()
    expect(page.locator("tbody tr")).to_contain_text("Lowest price: €150")
    rug = client.get("/listings/rug").json()
    assert (rug["stock"], rug["held"], rug["brief"]["context"]) == (3, 2, {"category": "Floors"})
    look(page, "catalogue")

    page.get_by_role("link", name="Results").click()
    sales = page.locator("section", has_text="Sales in €")
    expect(sales.locator(".totals")).to_have_text(
        "Revenue€700Over your lowest prices€120Deals3Conversations3"
    )
    expect(sales.get_by_role("row", name="floors")).to_contain_text("€400€1202 of 2")
    expect(sales.locator("figcaption")).to_contain_text("The highest is €700")
    look(page, "results")


def test_the_page_never_looks_live_when_it_is_not(browser, tmp_path):
    flags = "--model", "price", "--store", tmp_path / "talks.db"
    with running(*flags) as (server, client), visiting(browser, client) as visit:
        talk = Talk(client)
        talk.post("take-over")
        page = visit(f"/#talk={talk.id}")
        by_keys(page.locator("#token"), "wr\N{LATIN SMALL LETTER O WITH STROKE}ng")
        expect(page.locator(".error")).to_have_text("That is not the owner's token.")
        look(page, "sign-in")
        page.fill("#token", TOKEN), page.press("#token", "Enter")
        page.fill("#text", "Half a thought")
        server.kill(), server.wait()
        expect(page.locator(".lost")).to_contain_text("connection is lost")
        expect(page).to_have_title("(offline) Inbox")
        look(page, "offline")
        with running(*flags, token="another", port=client.base_url.port):
            expect(page.locator("#login h1")).to_have_text("Sign in again")
            page.fill("#token", "another"), page.press("#token", "Enter")
            expect(page.locator("#text")).to_have_value("Half a thought")
            expect(page.locator(".lost")).to_be_hidden()
            button(page, "Sign out").click()
            page.reload()
            expect(page.locator("#token")).to_be_visible()
