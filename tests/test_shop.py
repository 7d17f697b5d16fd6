"""Listings, customers, holds and erasure, on both databases where the store matters."""

import csv
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pytest
from conftest import CAMPING
from served import ITEMS, LAMP, Clock, Talk, client_of, events, execute, put, service_on

import nego_offline as nego
from nego_offline.logs.reader import read_logs
from nego_offline.server.erasure import erase_old
from nego_offline.server.partner import PER_MINUTE
from nego_offline.server.requests import MoveFields, PartnersMessage
from nego_offline.server.results import difference
from nego_offline.server.shop import Shop

STRANGER = {"Authorization": ""}


def open_shop(store="shop.db", *models, **more):
    """A client, with the `service` and its `clock`. `wait` moves that, and does what is then due."""
    client = client_of(service := service_on(store, *models or ["price"], clock=Clock()), **more)
    client.service = service
    client.wait = lambda **time: (service.clock.move(**time), Shop(service).sweep())
    return client


@pytest.fixture
def client():
    return open_shop()


def counts(client, id="lamp"):
    listing = client.get(f"/listings/{id}").json()
    return listing["stock"], listing["held"], listing["sold"]


def bought(client):
    talk = Talk.about(client)
    assert talk.move("propose", 200)["deal"] == 200
    return talk


def luck(talk):
    return talk.client.service.store.find("id", talk.id).state.setup.mandate.luck


def test_buyers_who_accept_the_last_unit_at_once_get_one_deal(store):
    clients = [open_shop(store) for _ in range(2)]
    put(clients[0], stock=1)
    talks = [Talk.about(clients[n % 2], f"c{n}") for n in range(12)]
    for talk in talks:
        talk.post("messages")
    accept = PartnersMessage(move=MoveFields(act="accept"))
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda t: t.client.service.send(("id", t.id), accept).model_dump(), talks))
    assert Counter(each["status"] for each in answers) == {"deal": 1, "open": 11}
    assert all("reserved" in each["turn"]["text"] for each in answers if not each["deal"])
    assert counts(clients[1]) == (0, 1, 0) and len(events(clients[0])) == 1
    assert "reserved" in Talk.about(clients[0], "late", expect=409).started["detail"]

    first, second, *_ = (talk for talk, answer in zip(talks, answers, strict=True) if not answer["deal"])
    clients[0].wait(minutes=61)
    Talk.found(clients[0], events(clients[0], "released")[0]["conversation"]).post("complete", expect=409)
    assert first.say("deal")["deal"] == 200
    assert [first.post("complete")["sale"] for _ in range(2)] == ["sold"] * 2
    first.post("release", expect=409), second.post("complete", expect=409)
    answer = second.move("accept")
    assert (answer["status"], answer["turn"]["text"]) == ("no_deal", "Sorry, this has been sold.")
    assert counts(clients[0]) == (0, 0, 1)
    assert [each["type"] for each in events(clients[0])] == ["deal", "released", "deal", "sold", "no_deal"]


def test_a_deal_its_hold_and_its_event_are_stored_together_or_not_at_all(store):
    put(client := open_shop(store))
    talk = Talk.about(client)
    execute(store, "ALTER TABLE nego_events RENAME TO elsewhere")
    talk.move("propose", 200, expect=503)
    execute(store, "ALTER TABLE elsewhere RENAME TO nego_events")
    assert (talk.get()["turns"], counts(client)) == ([], (1, 0, 0))
    assert talk.move("propose", 200)["deal"] == 200 and counts(client) == (0, 1, 0)


def test_the_owners_yes_takes_the_unit_too(client):
    put(client, approval=True)
    first, second, third = (Talk.about(client) for _ in range(3))
    assert [talk.move("propose", 200)["status"] for talk in (first, second)] == ["pending"] * 2
    third.post("take-over"), third.move("propose", 170)
    assert first.post("approve")["deal"] == 200 and counts(client) == (0, 1, 0)
    assert "held" in second.post("approve", expect=409)["detail"]
    third.move("accept", route="owner-messages", expect=409)
    first.post("release")
    assert third.move("accept", route="owner-messages")["deal"] == 170 and counts(client) == (0, 1, 0)
    client.wait(days=9)
    assert second.get()["status"] == "pending"  # it is the owner who is idle


def test_a_put_counts_the_units_on_hand_and_what_was_got_can_be_put_back(client):
    put(client, stock=3)
    talk = bought(client)
    assert put(client, stock=3)["stock"] == put(client, minimum=150)["stock"] == 2
    got = client.get("/listings/lamp").json()
    talk.post("complete")
    assert client.put("/listings/lamp", json=got).json() == got | {"held": 0, "sold": 1}
    bought(client)
    assert put(client, stock=0)["stock"] == 0 and put(client, stock=None)["stock"] is None
    assert (
        put(client, "a/b 'c")["stock"] == 1
        and Talk.about(client, listing="a/b 'c").get()["brief"]["stock"] == 1
    )


def test_a_customer_has_one_open_conversation_and_one_draw(store):
    client = open_shop(store)
    put(client), put(client, "other")
    shop = Shop(client.service)
    with ThreadPoolExecutor(4) as threads:
        started = list(threads.map(lambda _: shop.start(shop.listings.find("lamp"), "ada", None), range(4)))
    first = Talk.about(client, "ada", expect=200, metadata={"cart": 7})
    assert {each.id for each, _ in started} == {first.id} and sum(is_new for _, is_new in started) == 1
    client.wait(hours=23), first.say("100"), client.wait(hours=23)
    assert first.get()["status"] == "open"
    client.wait(hours=2)
    assert first.get()["status"] == "expired" and events(client, "expired")[0]["data"]["metadata"] == {
        "cart": 7
    }
    first.say("hello?", expect=409)

    client = open_shop(store, "price", "linear")
    put(client, models={"price": 1, "price-linear": 0})
    again, visitors = Talk.about(client, "ada"), [Talk.about(client) for _ in range(2)]
    assert again.id != first.id and luck(again) == luck(first) and luck(visitors[0]) == luck(visitors[1])
    put(elsewhere := open_shop("another.db"))
    others = Talk.about(client, "bob"), Talk.about(client, "ada", "other"), Talk.about(elsewhere, "ada")
    assert len(set(map(luck, [again, visitors[0], *others]))) == 5


def test_a_change_reaches_an_open_talk_and_an_offer_that_was_made_stands(client):
    put(client, stock=9, seed=0)
    talks = [Talk.about(client) for _ in range(3)]
    (asked,) = {[talk.move("propose", bid) for bid in (100, 120, 135)][-1]["turn"]["offer"] for talk in talks}
    why = talks[0].get("/turns/5/why")
    put(client, minimum=asked + 30, brief=LAMP | {"listing_price": 260, "context": {"days_listed": 3}})
    assert talks[0].move("propose", asked - 5)["turn"]["offer"] == asked < 200
    assert talks[0].say("deal")["deal"] == asked and talks[0].get("/turns/5/why") == why
    talks[1].say("is it still there?")
    detail = talks[1].get()
    assert (detail["minimum"], detail["brief"]["stock"]) == (asked + 30, 8)
    assert detail["brief"]["context"] == {"days_listed": 3}
    assert "$260" in client.get(f"{talks[1].link}/state").json()["heading"]

    put(client, minimum=0, brief=LAMP | {"listing_price": 150})  # nobody pays more than is now posted
    talks[1].client = open_shop()
    assert talks[1].say("deal")["turn"]["offer"] == talks[1].say("deal")["deal"] == 150
    assert talks[1].get()["minimum"] == 0
    put(client, brief=LAMP | {"currency": "CHF"})
    assert "has changed" in talks[2].say("deal")["turn"]["text"] and talks[2].get()["status"] == "no_deal"


def test_any_game_can_be_listed():
    put(client := open_shop("shop.db", "division"), model="division", brief=ITEMS, minimum=2)
    talk = Talk.about(client)
    talk.move("propose", ITEMS["counts"])
    put(client, model="division", brief=ITEMS, minimum=4)
    while not talk.get()["standing"]["yours"]:
        talk.move("propose", ITEMS["counts"])
    assert talk.move("accept")["deal"] and counts(client) == (0, 1, 0)
    assert client.get("/results").json()[0]["money"] == []


def test_words_after_a_deal_reach_the_owner_and_undo_nothing(client):
    put(client)
    talk = Talk.about(client, "ada", metadata={"cart": 7})
    talk.say("Can I speak to a real person please?")
    talk.move("propose", 200)
    answers = [talk.say("no deal, cancel that", key="one") for _ in range(2)]
    assert answers[0] == answers[1] and (answers[0]["turn"], answers[0]["deal"]) == (None, 200)
    talk.move("quit", expect=409), talk.post("take-over", expect=409)
    assert [each["id"] for each in client.get("/conversations?needs_owner=true").json()["conversations"]] == [
        talk.id
    ]
    talk.post("owner-messages", text="I can do 16")
    assert (talk.get()["deal"], talk.get()["needs_owner"], counts(client)) == (200, False, (0, 1, 0))
    person, deal, message = events(client)
    assert (person["type"], message["data"]["text"]) == ("person", "no deal, cancel that")
    about = {"listing": "lamp", "customer": "ada", "metadata": {"cart": 7}}
    assert deal["data"] == about | {"deal": 200, "held_until": talk.get()["due"]}


def test_models_share_the_customers_steadily_and_are_compared_in_money(store):
    client = open_shop(store, "price", "linear")
    put(client, models={"price": 3, "price-linear": 1}, stock=None, seed=0)
    talks = [Talk.about(client, f"c{n}") for n in range(24)]
    sides = {name: [t for t in talks if t.started["model"] == name] for name in ("price", "price-linear")}
    assert 3 <= len(sides["price-linear"]) <= 9
    for talk in sides["price"][:4] + sides["price-linear"][:3]:
        talk.move("propose", 200)
    sides["price"][0].post("release")
    usual, new = (row["money"][0] for row in client.get("/results?listing=lamp").json())
    assert usual["revenue"]["mean"] == pytest.approx(600 / len(sides["price"])) and usual["against"] is None
    assert (
        new["profit"]["mean"] == pytest.approx(180 / len(sides["price-linear"])) and new["against"] == "price"
    )
    gain = new["profit_gain"]
    assert gain["low"] < gain["mean"] == pytest.approx(new["profit"]["mean"] - usual["profit"]["mean"])
    assert client.get("/results?listing=other").json() == []

    put(client, models={"price": 1, "price-linear": 99}, seed=0)
    for n, talk in enumerate(talks[:6]):
        talk.get()["done"] or talk.move("quit")
        assert Talk.about(client, f"c{n}").started["model"] == talk.started["model"]


def test_the_interval_of_a_gain_is_welchs():
    from scipy.stats import ttest_ind

    samples = [0, 0, 60, 40, 0], [0, 10, 0, 0, 0, 0, 30]
    found = difference(*((len(each), sum(each), sum(n * n for n in each)) for each in samples))
    assert (found.low, found.high) == pytest.approx(
        ttest_ind(*samples, equal_var=False).confidence_interval()
    )


def test_a_visitor_sees_no_secret_and_claims_no_customer(monkeypatch):
    client = open_shop(origins=["https://shop.example.com"])
    (
        put(client, public=True, minimum=137, brief=LAMP | {"context": {"supplier": "Acme"}}),
        put(client, "private"),
    )
    ada = Talk.about(client, "ada")

    def start(**body):
        return client.post("/public/conversations", json=body, headers=STRANGER)

    link = start(listing="lamp").json()["link"]
    seen = client.get("/public/listings/lamp", headers=STRANGER).text + client.get(f"{link}/state").text
    assert link != ada.link and "available" in seen and not re.search("137|Acme|supplier", seen)
    assert start(listing="lamp", customer="ada").status_code == 422
    assert (
        start(listing="private").text
        == start(listing="none").text
        == client.get("/public/listings/private").text
    )
    monkeypatch.setitem(PER_MINUTE, "new conversations", 1)
    assert [start(listing="lamp").status_code for _ in range(2)] == [201, 429]

    def may(origin, header):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": header}
        return client.options("/public/conversations", headers=asked | {"Origin": origin}).is_success

    assert may("https://shop.example.com", "content-type") and not may(
        "https://other.example.com", "content-type"
    )
    assert not may("https://shop.example.com", "authorization")


def test_bad_input_gets_422_with_its_name(client):
    put(client)
    talk, lamp = Talk.about(client), {"model": "price", "brief": LAMP}
    for name, (method, path, body) in {
        "since": ("GET", "/events?since=3", None),
        "after": ("GET", "/events?after=x", None),
        "stat": ("GET", "/conversations?stat=open", None),
        "x": ("GET", f"{talk.link}/state?x=1", None),
        "paid": ("POST", f"/conversations/{talk.id}/complete", {"paid": True}),
        "minimum": ("POST", "/conversations", {"listing": "lamp", "minimum": 1}),
        "customer": ("POST", "/conversations", {"listing": "lamp", "customer": "a\0"}),
        "model": ("POST", "/conversations", {}),
        "brief": ("POST", "/conversations", {"model": "price"}),
        "stok": ("PUT", "/listings/lamp", lamp | {"stok": 1}),
        "stock": ("PUT", "/listings/lamp", lamp | {"stock": -1}),
        "models": ("PUT", "/listings/lamp", lamp | {"models": {"other": 1}}),
        "listing_price": ("PUT", "/listings/lamp", lamp | {"brief": LAMP | {"listing_price": 0}}),
        "id": ("PUT", "/listings/%00", lamp),
    }.items():
        answer = client.request(method, path, json=body)
        assert (answer.status_code, answer.json()["detail"][0]["loc"][-1]) == (422, name)
    Talk.about(client, listing="none", expect=404)
    assert client.get(f"{talk.link}?utm_source=mail").status_code == 200


def test_what_is_erased_leaves_no_byte_and_its_sale_stays_counted(store):
    put(client := open_shop(store), stock=9)
    talks = {}
    for name in ("ada", "bob", "eve", "kept"):
        talks[name] = talk = Talk.about(client, f"<{name}-id>", metadata={"mail": f"<{name}-mail>"})
        talk.say(f"I want to talk to a human. <{name}-text> " * 9, key=f"<{name}-key>")
        if name != "bob":
            talk.move("propose", 200), talk.say(f"<{name}-address>")
    talks["ada"].post("complete")
    before = client.get("/results").json()[0]["money"]
    for path in ("/customers/<ada-id>", f"/conversations/{talks['bob'].id}", "/customers/<eve-id>") * 2:
        assert client.delete(path).status_code == 204
    assert client.delete("/conversations/none").status_code == 404

    def names():
        if isinstance(store, Path):
            held = b"".join(file.read_bytes() for file in store.parent.glob("talks.db*")).decode("latin-1")
        else:
            held = str(
                [execute(store, f"SELECT * FROM nego_{table}") for table in ("conversations", "events")]
            )
        return set(re.findall(r"<(ada|bob|eve|kept)-", held))

    assert names() == {"kept"} and client.get("/results").json()[0]["money"] == before
    assert [client.get(path).status_code for path in (talks["ada"].link, f"/talk/{talks['ada'].id}")] == [
        404
    ] * 2
    assert (
        len(client.get("/conversations").json()["conversations"])
        == nego.export(store, "a.csv")["dialogues"]
        == 1
    )
    assert [each["data"]["deal"] for each in events(client, "deal")] == [200] * 3 and counts(client) == (
        6,
        2,
        1,
    )
    for days, left in ((29, {"kept"}), (2, {"kept"}), (29, set())):  # the hold's end was a change
        client.wait(days=days)
        erase_old(client.service.store, client.service.clock(), 30)
        assert names() == left
    assert counts(client) == (8, 0, 1)


@pytest.mark.parametrize("file", ["logs.csv", "logs.jsonl"])
def test_an_export_has_what_the_next_model_needs(client, file):
    brief = LAMP | {"context": {"category": "lighting", "days_listed": 40, "text": "not this"}}
    put(client, brief=brief, stock=2), put(client, "wanted", brief=LAMP | {"role": "buyer", "target": 120})
    sold, left, silent = (Talk.about(client) for _ in range(3))
    for talk in (sold, left, left, Talk.about(client, listing="wanted")):
        talk.move("propose", 100)
    put(client, minimum=150, stock=5)
    sold.move("accept"), sold.say("When can I fetch it?"), sold.post("complete")
    client.wait(days=2)
    assert silent.get()["status"] == "expired" and nego.export("shop.db", file)["dialogues"] == 3
    with open(file, newline="") as lines:
        rows = list(csv.DictReader(lines) if file.endswith("csv") else map(json.loads, lines))
    kept = {"minimum": "140.0", "listing": "lamp", "category": "lighting", "days_listed": "40", "stock": "2"}
    assert all({name: str(row[name]) for name in kept} == kept for row in rows[:8])
    assert float(rows[8]["budget"]) == 140 and not rows[8].get("minimum")
    assert all(row["time"] for row in rows) and not re.search("expired|fetch|not this", str(rows))
    read = list(chain(*read_logs(Path(file)).splits.values()))
    assert sorted(each.outcome == "deal" for each in read) == [False, True, True]
    assert not any("duplicated rows" in each.repairs for each in read)


def test_an_export_trains_together_with_the_shops_own_tables(client):
    put(client, brief=LAMP | {"context": {"category": "lighting"}}, stock=2)
    (talk := Talk.about(client)).move("propose", 100), talk.move("accept")
    nego.export("shop.db", "served.jsonl")
    offers, listings = (CAMPING.with_name(f"made-up-shop-{name}.csv") for name in ("offers", "listings"))
    how = {
        "facts": listings,
        "columns": CAMPING.with_name("made-up-shop.toml"),
        "context": "category,days_listed",
    }
    old, both = (nego.build_buffer("b.h5", logs=logs, **how) for logs in (offers, [offers, "served.jsonl"]))
    counts = [sum(len(each.episodes(split)) for split in each.splits) for each in (old, both)]
    assert counts[1] == counts[0] + 1 and both.game.for_profit and both.game.shop.has_stock


def test_no_listing_asks_more_than_its_price(client):
    answer = client.put("/listings/lamp", json={"model": "price", "brief": LAMP, "minimum": 201})
    assert answer.status_code == 422 and answer.json()["detail"][0]["loc"][-1] == "minimum"
