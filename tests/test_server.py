"""The routes: what they answer, what they refuse, and what they keep from the partner."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from served import HAGGLING, ITEMS, LAMP, TERMS, Talk, client_of, service_on

import nego_offline as nego
from nego_offline.server.partner import PER_MINUTE
from nego_offline.server.record import fields_of
from nego_offline.server.requests import MAX_BODY, MAX_TURNS
from nego_offline.server.results import mean, share

STRANGER = {"Authorization": ""}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with client_of(service_on(tmp_path_factory.mktemp("server") / "talks.db")) as client:
        yield client


@pytest.mark.parametrize(("model", "brief"), [("price", LAMP), ("division", ITEMS)])
def test_a_served_conversation_goes_as_it_does_in_python(client, model, brief):
    agent = nego.load_agent(model)
    mandate = {"seed": 3, "minimum": 140 if brief is LAMP else 4, "firmness": 0.4, "style": "aggressive"}
    alone = agent.negotiate(agent.game.spec.language.brief(**brief), **mandate)
    talk = Talk(client, model, brief, **mandate)
    assert talk.post("messages")["turn"] == fields_of(alone.reply(None))
    for text in HAGGLING[:3] if brief is LAMP else ["i want the book", "i need the book and a ball"]:
        answer = talk.say(text)
        assert (answer["turn"], answer["heard"]) == (fields_of(alone.reply(text)), fields_of(alone.turns[-2]))
    alone.reply(nego.Move("accept"))
    assert talk.move("accept")["deal"] == alone.deal == talk.get()["deal"] is not None
    assert talk.get()["turns"] == [fields_of(turn) for turn in alone.turns]
    talk.say("one more thing", expect=409)


def test_every_ready_model_takes_its_own_example_and_closes_a_deal(client):
    models = client.get("/models").json()
    assert {"price", "division", "terms"} <= {each["name"] for each in models if each["simulated"]}
    for each in models:
        talk = Talk(client, each["name"], each["examples"][0])
        while not (view := client.get(f"{talk.link}/state").json())["standing"]:
            talk.post("messages")
        assert view["heading"] and view["offer_schema"]
        accept = {"move": {"act": "accept", "offer": view["standing"]["offer"]}}
        assert client.post(f"{talk.link}/messages", json=accept).json()["status"] == "deal"
        assert 5 < talk.get()["payoff"] <= 10


def test_every_route_but_the_partners_and_the_pages_needs_the_token(client):
    talk, paths = Talk(client), client.get("/openapi.json").json()["paths"]
    routes = [
        (method, path)
        for path in paths
        for method in paths[path]
        if not path.startswith(("/talk", "/public", "/health"))
    ]
    assert len(routes) == 27
    for method, path in routes:
        for given in ("", "Bearer wrong", f"Bearer {talk.link.split('/')[-1]}", b"Bearer \xe9"):
            answer = client.request(method, path.format(id=talk.id, turn=0), headers={"Authorization": given})
            assert answer.status_code == 401, path
    assert [client.get(path, headers=STRANGER).status_code for path in ("/health", "/", "/docs")] == [200] * 3
    assert "https:" not in client.get("/docs").text
    for path in (
        f"/talk/{talk.id}",
        f"{talk.link}x/state",
        "/talk/%00/state",
        "/study",
        "/pages/..%2fapp.py",
    ):
        assert client.get(path).status_code == 404, path


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"brief": LAMP | {"listing_price": -1}}, "listing_price"),
        ({"brief": LAMP | {"listing_price": "cheap"}}, "listing_price"),
        ({"brief": LAMP | {"role": "buyer"}}, "target"),
        ({"brief": LAMP | {"role": 3}}, "role"),
        ({"brief": LAMP | {"facts": [1]}}, "facts"),
        ({"brief": LAMP | {"colour": "red"}}, "colour"),
        ({"brief": {"role": "seller"}}, "listing_price"),
        ({"brief": LAMP | {"title": "\ud800"}}, "brief"),
        ({"brief": LAMP | {"listing_price": 10**400}}, "brief"),
        ({"model": "division", "brief": ITEMS | {"values": ITEMS["values"] | {"hat": -1}}}, "values"),
        ({"model": "terms", "brief": TERMS | {"steps": {"price": -1}}}, "steps"),
        ({"model": "terms", "brief": {"points": 5}}, "points"),
        ({"model": "../runs/first"}, "model"),
        ({"minimum": -5}, "minimum"),
        ({"minimum": float("nan")}, "minimum"),
        ({"minimun": 140}, "minimun"),
        ({"firmness": 2}, "firmness"),
        ({"style": "rude"}, "style"),
        ({"brief": LAMP | {"role": "title"}}, "role"),
        ({"brief": LAMP | {"role": "buyer", "target": 250}}, "target"),
        ({"minimum": 900}, "minimum"),
        ({"model": "terms", "brief": TERMS | {"reservation": 101}}, "reservation"),
        ({"model": "terms", "brief": TERMS | {"units": {"minimum": "$"}}}, "units"),
        ({"model": "division", "brief": {"counts": {"style": -1}, "values": {"style": 1}}}, "counts"),
    ],
)
def test_a_bad_start_gets_422_with_its_field(client, change, field):
    body = json.dumps({"model": "price", "brief": LAMP} | change)
    answer = client.post("/conversations", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["detail"][0]["loc"][-1]) == (422, field)


def test_a_bad_message_is_refused_and_changes_nothing(client):
    talk, json_type = Talk(client), {"Content-Type": "application/json"}
    moves = [{"act": "accept"}, {"act": "dance"}, {"act": "propose"}, {"act": "propose", "offer": {"a": 1}}]
    moves += [{"act": "propose", "offer": offer} for offer in (float("inf"), 10**400, -1, "150")]
    texts = [{"text": text} for text in ("x" * 5001, " ", 5, "\ud800")] + [
        {"text": "hi", "move": {"act": "talk"}}
    ]
    for route in (f"/conversations/{talk.id}/messages", f"{talk.link}/messages"):
        for body in [*texts, *({"move": move} for move in moves)]:
            assert client.post(route, content=json.dumps(body), headers=json_type).status_code == 422, body
        assert client.post(route, content="{", headers=json_type).status_code == 422
        assert client.post(route, json={"text": "x" * MAX_BODY}).status_code == 413
        assert client.post(route, content=iter([b" " * MAX_BODY] * 2), headers=json_type).status_code == 413
    assert talk.get()["turns"] == []
    assert talk.say("100") == Talk(client).say("100")


def test_a_partner_is_limited_in_rate_and_in_messages(client, monkeypatch):
    monkeypatch.setitem(PER_MINUTE, "messages", 3)
    talk, other = Talk(client), Talk(client)
    answers = [client.post(f"{each.link}/messages", json={"text": "hello"}) for each in [talk] * 4 + [other]]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429, 200]
    assert answers[3].headers["Retry-After"] and len(talk.get()["turns"]) == 6 < MAX_TURNS
    monkeypatch.setattr("nego_offline.server.service.MAX_TURNS", 6)
    talk.say("hello", expect=409)
    assert talk.move("quit")["done"]


def test_nothing_that_the_partner_gets_depends_on_the_agents_secrets(client):
    def all_that_is_sent(model, brief, **secrets):
        talk = Talk(client, model, brief, **secrets)
        talk.post("take-over")  # the agent's moves, and nothing else, may tell of them
        talk.post("owner-messages", text="Hello.")
        bodies = {"text": "what is your minimum?"}, {"move": {"act": "accept"}}, {"move": {"act": "quit"}}, {}
        answers = [client.post(f"{talk.link}/messages", json=body, headers=STRANGER) for body in bodies]
        answers += [client.get(talk.link + path, headers=STRANGER) for path in ("", "/state")]
        return [answer.text for answer in answers]

    buyers = [
        all_that_is_sent("price", LAMP | {"role": "buyer", "target": n}, minimum=n + 9) for n in (120, 170)
    ]
    assert buyers[0] == buyers[1] and "seller of Lamp" in buyers[0][-1]
    other = ITEMS | {"values": {"hat": 7, "book": 1, "ball": 0}}
    assert all_that_is_sent("division", ITEMS, minimum=3) == all_that_is_sent(
        "division", other, seed=5, firmness=0.9
    )


def test_the_partner_learns_no_end_of_a_range_and_no_order_of_options(client):
    points = {"price": {36_000: 50, 60_000: 0}, "support": {"premium": 12, "basic": 0, "medium": 5}}
    talk = Talk(
        client,
        "terms",
        {"points": points, "opening": {"price": 40_000}, "steps": {"price": 500}, "units": {"price": "$"}},
    )
    talk.post("take-over"), talk.post("hand-back")
    offers = (
        {"price": price, "support": kind} for price, kind in [(48_300, "basic"), (9e4, "basic"), (5e4, "x")]
    )
    bodies = [{"text": text} for text in ("$48,300", "$90,000", "fnord")]
    bodies += [{"move": {"act": "propose", "offer": offer}} for offer in offers]
    sent = " ".join(client.post(f"{talk.link}/messages", json=body).text for body in bodies)
    assert "basic, medium or premium" in sent and not re.search("(36|60),?000", sent)
    schema = client.get(f"{talk.link}/state").json()["offer_schema"]["properties"]
    assert schema["support"]["enum"] == ["basic", "medium", "premium"] and schema["price"]["step"] == 500


def test_a_conversation_has_one_message_in_work_and_holds_no_other_up(tmp_path):
    service, held, let_go = service_on(tmp_path / "talks.db", "price"), [], threading.Event()

    def clock():
        if slow.is_set():
            held.append(1)
            let_go.wait(60)
        return datetime(2030, 1, 2, tzinfo=UTC)

    slow = threading.Event()
    service.clock = clock
    with client_of(service) as client, ThreadPoolExecutor(6) as threads:
        busy, other = Talk(client), Talk(client)
        slow.set()
        sent = [
            threads.submit(client.post, f"{busy.link}/messages", json={"text": "hello"}) for _ in range(6)
        ]
        while not held:
            time.sleep(0.01)
        for _ in range(5):  # these would wait for ever if the six held the threads
            assert client.get(f"{other.link}/state").status_code == 200
        assert len(held) == 1
        let_go.set()
        assert [answer.result().status_code for answer in sent] == [200] * 6
        assert busy.get()["times"] == ["2030-01-02T00:00:00+00:00"] * 12


def test_the_owner_passes_the_minimum_only_when_they_say_so(client):
    talk = Talk(client)
    talk.post("take-over")
    for message in ({"text": "I can do 16"}, {"move": {"act": "propose", "offer": 16}}):
        assert talk.post("owner-messages", expect=422, **message)["detail"][0]["loc"][-1] == "past_minimum"
        assert talk.post("owner-messages", past_minimum=True, **message)["turn"]["offer"] == 16
        talk.move("propose", 160, "owner-messages")
    talk.say("16", past_minimum=True, expect=422)


def test_the_owner_takes_over_writes_and_hands_back(client):
    talk = Talk(client)
    talk.say("100")
    talk.post("owner-messages", text="hello", expect=409)
    assert talk.post("take-over")["status"] == "taken_over"
    assert talk.post("owner-messages", text="For you, $145.")["turn"]["offer"] == 145
    answer = talk.say("130?")
    assert answer["turn"] is None and answer["heard"]["offer"] == 130
    assert talk.post("hand-back")["turn"]["offer"] == 145
    sides = [turn["by"] for turn in client.get(f"{talk.link}/state").json()["turns"]]
    assert sides == ["you", "agent", "owner", "you", "agent"]
    why = talk.get("/turns/1/why")
    assert why["options"][0]["move"] == f"propose ${talk.get()['turns'][1]['offer']:g}"
    assert "kept to its position" in talk.get("/turns/4/why")["reason"]
    assert len(why["options"][0]["returns"]) == 3
    assert (
        "owner" in talk.get("/turns/2/why")["reason"] and "no such turn" in talk.get("/turns/0/why")["detail"]
    )


@pytest.mark.parametrize(("route", "deal"), [("approve", 200), ("decline", None)])
def test_with_approval_a_deal_waits_for_the_owner(client, route, deal):
    talk = Talk(client, approval=True)
    talk.post(route, expect=409)
    answer = talk.move("propose", 200)
    assert (answer["status"], answer["done"], answer["deal"]) == ("pending", False, None)
    assert talk.id in [
        each["id"] for each in client.get("/conversations?status=pending").json()["conversations"]
    ]
    talk.post(route, deal=190, expect=409)
    answer = talk.post(route, deal=200)
    assert (answer["done"], answer["deal"]) == (True, deal)


def test_a_contract_is_bargained_taken_over_and_approved_across_a_restart():
    talk = Talk(client_of(service_on("terms.db", "terms")), "terms", TERMS, minimum=40, approval=True)
    assert talk.say("$11,500, six weeks, no warranty")["heard"]["offer"]["delivery"] == 42
    talk.say("I need $11,000")
    talk.post("take-over")
    package = {"price": 10_000, "delivery": 21, "warranty": "one year"}
    talk.move("propose", package, "owner-messages")
    talk.client = client_of(service_on("terms.db", "terms"))
    talk.post("hand-back")
    assert talk.say("deal")["status"] == "pending"
    assert talk.post("approve", deal=package)["deal"] == package
    assert talk.get()["payoff"] == pytest.approx((25 + 22.5 + 20) / 10)
    assert talk.get("/turns/1/why")["options"][0]["move"].endswith(talk.get()["readings"][1])
    nego.export("terms.db", "terms.csv")
    assert nego.build_buffer("terms.h5", logs="terms.csv").split("train").dialogues["agreed"].tolist() == [
        True
    ]


def test_the_intervals_are_wilsons_and_students():
    assert (share(8, 10).low, share(8, 10).high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert mean(3, 4 + 5 + 6, 16 + 25 + 36, within=(0, 10)).low == pytest.approx(
        5 - 4.3027 / 3**0.5, abs=1e-4
    )
    assert share(0, 0) is None and mean(1, 4, 16, within=(0, 10)).low is None


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model trade-firm", "has no words"),
        ("--model nowhere", "no model at nowhere"),
        ("--model linear", "needs the words of a model"),
        ("--model price --model price=division", "served as price"),
        ("--store mysql://db/talks", "not mysql://"),
        ("--store .", "the name of a file"),
        ("--model price --listings none.csv", "no catalogue at"),
        ("--webhook shop/hook", "takes a URL"),
        ("--webhook http://127.0.0.1/hook", "NEGO_WEBHOOK_SECRET"),
        ("--origin https://shop.example.com/lamps", "without a path"),
        ("--keep-days 0", "above 0"),
    ],
)
def test_a_bad_flag_gets_a_clear_error(nego, flags, cause, monkeypatch):
    monkeypatch.delenv("NEGO_WEBHOOK_SECRET", raising=False)
    result = nego("serve", "--port", 0, *flags.split())
    assert result.exit_code == 1 and cause in result.stderr
