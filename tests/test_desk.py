"""The routes behind the owner's page, and that every request counts once."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from served import ITEMS, LAMP, TERMS, Clock, Talk, client_of, put, service_on

import nego_offline as nego


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def client(store, clock):
    return client_of(service_on(store, clock=clock), study=True)


@pytest.fixture
def alone():
    return client_of(service_on("talks.db"))


def listed(client, **query):
    inbox = client.get("/inbox", params=query).json()
    return [[each["id"] for each in inbox[part]] for part in ("waiting", "others")]


def test_the_inbox_has_what_needs_a_person_on_top_and_finds_what_people_wrote(client, clock):
    pending, taken, asking = Talk(client, approval=True), Talk(client), Talk(client, customer="Zoë O'Neil")
    contract = Talk(client, "terms", TERMS | {"title": "100% wool"}, opens=True)
    steps = (
        lambda: pending.move("propose", 200),
        lambda: (taken.post("take-over"), taken.say("Is the CABLE frayed?")),
        lambda: asking.say("Let me talk to a human"),
    )
    for step in steps:
        clock.move(minutes=1), step()
    assert listed(client) == [[pending.id, taken.id, asking.id], [contract.id]]
    row = client.get("/inbox").json()["others"][0]
    assert row["title"] == "100% wool" and row["standing_words"].startswith("price: $8,000")
    for search, found in {
        "frayed cable": taken,
        "ZOE o\u2019neil": asking,
        f"Partner {pending.id[:4]}": pending,
        "%": contract,
    }.items():
        assert listed(client, search=search) in ([[found.id], []], [[], [found.id]])
    assert listed(client, search="_\0'") == [[], []] and client.get("/inbox?search=x").json()["count"] == 3

    pending.post("approve"), taken.post("owner-messages", text="No."), asking.post("dismiss", key="k")
    assert listed(client)[0] == []
    asking.say("I want to speak to a manager"), asking.post("dismiss", key="k")
    assert listed(client)[0] == [asking.id]
    client.delete("/customers/Zoë O'Neil")
    assert listed(client, search="manager") == [[], []]


def test_the_catalogue_is_searched_and_paged(client):
    for id in "abc":
        put(client, id, brief=LAMP | {"title": "Café chair" if id != "b" else "Lamp"})
    first = client.get("/listings?search=CAFE&limit=1").json()
    second = client.get(f"/listings?search=CAFÉ&limit=1&after={first['next']}").json()
    assert [each["id"] for each in first["listings"] + second["listings"]] == ["a", "c"] and not second[
        "next"
    ]
    assert client.get("/listings?search=seller").json()["listings"] == []


def test_every_post_counts_once_even_when_its_copies_race(client):
    put(client, public=True, stock=None)
    starts = [
        ("/conversations", {"model": "price", "brief": LAMP, "opens": True}),
        ("/conversations", {"listing": "lamp"}),
        ("/public/conversations", {"listing": "lamp"}),
        ("/study", {}),
    ]
    with ThreadPoolExecutor(3) as threads:
        for at, (path, body) in enumerate(starts):
            sent = [
                threads.submit(client.post, path, json=body, headers={"Idempotency-Key": str(at)})
                for _ in "abc"
            ]
            assert len({(each.result().status_code, each.result().text) for each in sent}) == 1
            assert len(client.get("/conversations").json()["conversations"]) == at + 1
    assert (
        client.post("/conversations", json=starts[1][1], headers={"Idempotency-Key": "0"}).status_code == 422
    )

    talk = Talk(client, approval=True)
    took, gave = talk.post("take-over", key="k"), talk.post("hand-back", key="k")
    assert talk.post("take-over", key="k") == took and talk.get()["status"] == "open"
    talk.post("take-over")
    assert talk.post("hand-back", key="k") == gave and talk.get()["status"] == "taken_over"
    talk.post("hand-back"), talk.move("propose", 200)
    assert talk.post("approve", key="k", deal=200) == talk.post("approve", key="k", deal=200)


def test_a_visitor_who_guesses_anothers_key_gets_no_link_of_theirs():
    client = client_of(service_on("talks.db", "price"), study=True)
    other = type(client)(client.app, client=("192.0.2.7", 1))  # in the process: nothing is sent there
    links = [each.post("/study", headers={"Idempotency-Key": "1"}).json() for each in (client, other, client)]
    assert links[0] == links[2] != links[1]


def test_a_waiting_read_gets_a_change_that_another_process_makes(store):
    first, second = (client_of(service_on(store, "price")) for _ in "ab")
    talk = Talk(first)
    with second, ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(second.get, f"{talk.link}/state?seen=0")
        talk.post("take-over")
        assert waiting.result().json()["status"] == "taken_over"


def test_sales_are_summed_by_day_and_kind_apart_from_purchases_and_outlast_deletion(client, clock):
    put(client, brief=LAMP | {"context": {"Category": "Lighting"}}, stock=None, hold_minutes=1e5)
    early = Talk.about(client)
    early.move("propose", 200), clock.move(days=10)
    early.say("Thanks!")  # which does not move the sale to another day
    kept, released, _ = (Talk.about(client) for _ in "abc")
    kept.move("propose", 200), released.move("propose", 200), released.post("release")
    bought = Talk(client, brief=LAMP | {"role": "buyer", "target": 120}, opens=True)
    spent = bought.move("accept")["deal"]
    client.post("/study"), client.delete(f"/conversations/{kept.id}")

    sales, purchases = client.get("/sales").json()
    assert (purchases["role"], purchases["total"]["revenue"]) == ("buyer", spent)
    figures = [sales["total"][name] for name in ("conversations", "deals", "revenue", "profit")]
    assert figures == [4, 2, 400, 120] and [day["revenue"] for day in sales["day"]] == [200, 200]
    assert [sales[kind][0]["name"] for kind in ("model", "category", "listing")] == [
        "price",
        "lighting",
        "lamp",
    ]
    assert client.get("/sales?days=7").json()[0]["total"]["revenue"] == 200


def test_a_preview_of_the_owners_words_is_the_move_that_they_make_and_changes_nothing(alone):
    talk = Talk(alone)
    talk.say("100"), talk.post("take-over")
    for text in ("One moment please", "I can do 150", "I can do 15", "No, sorry."):
        before = talk.get()
        preview = talk.post("owner-messages/preview", text=text)
        assert talk.get() == before and preview["past_minimum"] == text.endswith("15")
        assert talk.post("owner-messages", text=text, past_minimum=True)["turn"] == preview["turn"]


@pytest.mark.parametrize(
    ("model", "brief", "minimum", "limit"),
    [
        ("price", LAMP, None, "$100"),
        ("division", ITEMS, 4, "4 points"),
        ("terms", TERMS, 61.5, "61.5 points"),
    ],
)
def test_a_brief_goes_to_a_file_and_back(alone, model, brief, minimum, limit):
    preview = alone.post("/briefs/preview", json={"model": model, "brief": brief, "minimum": minimum}).json()
    file = {"model": "price", "name": "mine.toml", "content": b64encode(preview["toml"].encode()).decode()}
    read = alone.post("/briefs/read", json=file).json()
    assert (preview["limit_words"], read["model"], read["minimum"]) == (limit, model, minimum)
    kind = nego.load_agent(model).game.spec.language.brief
    assert asdict(kind(**read["brief"])) == asdict(kind(**brief))
    for mark in preview["landmarks"][1:2]:  # the walk-away package is within the finest step of the limit
        assert minimum <= float(mark["worth"].split()[0]) < minimum + 1.25


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"points": {"x": {"a": 1, "b": 2, "a": 3}}}', "'a' is there twice"),
        ("a.json", '{"points": {}, "reservation": 5, "Reservation": 50}', "'reservation' is there twice"),
        ("a.toml", "[points]\nrate = { 9.50 = 45, 12.25 = 0 }", 'in quotes: "9.50"'),
        ("a.toml", "reservaton = 3\n[points]\nx = { a = 1, b = 0 }", "'reservaton'"),
        ("a.toml", "points = = 1", "a.toml is not a TOML file"),
    ],
)
def test_a_brief_that_could_be_misread_is_refused_by_name(alone, tmp_path, name, text, cause):
    answer = alone.post(
        "/briefs/read", json={"model": "terms", "name": name, "content": b64encode(text.encode()).decode()}
    )
    assert cause in answer.json()["detail"][0]["msg"]
    (tmp_path / name).write_text(text)
    with pytest.raises(nego.NegoError, match=cause):
        nego.TermsBrief.load(tmp_path / name)


def test_a_contracts_number_with_a_digit_too_few_closes_no_deal(alone):
    talk = Talk(alone, "terms", TERMS, opens=True)
    answer = talk.move("propose", {"price": 950, "delivery": 28, "warranty": "one year"})
    assert not answer["done"] and answer["turn"]["offer"]["price"] >= 8000
