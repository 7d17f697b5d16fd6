"""Nothing is lost: on SQLite, and on a real PostgreSQL."""

import json
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from served import HAGGLING, LAMP, Talk, client_of, execute, running, service_on

import nego_offline as nego
from nego_offline.agents.model import SHIPPED
from nego_offline.server import database
from nego_offline.server.record import fields_of
from nego_offline.server.requests import PartnersMessage, Start
from nego_offline.server.store import Store
from nego_offline.server.tables import TABLES

RELEASED = Path(__file__).with_name("fixtures") / "release-talks"


def alone(texts, seed=0):
    talk = nego.load_agent("price").negotiate(nego.PriceBrief(**LAMP), seed, 140)
    for text in texts:
        talk.reply(text)
    return talk.turns


def test_servers_that_share_a_store_play_each_conversation_as_it_would_go_alone(store):
    with ThreadPoolExecutor(6) as threads:
        services = list(threads.map(lambda _: service_on(store, "price"), range(3)))  # all find it empty

        def play(seed):
            id = services[0].start(Start(model="price", brief=LAMP, minimum=140, seed=seed)).id
            for turn, text in enumerate(HAGGLING):
                services[(seed + turn // 2) % 3].send(("id", id), PartnersMessage(text=text))
            return services[1].store.find("id", id).state.turns

        assert list(threads.map(play, range(6))) == [alone(HAGGLING, seed) for seed in range(6)]


def test_a_message_that_another_overtakes_is_answered_after_it_and_a_repeat_once(store):
    first, second = service_on(store, "price"), service_on(store, "price")
    key = "id", first.start(Start(model="price", brief=LAMP, minimum=140, seed=0)).id

    def overtaken(text, once, by):
        def replace(record):
            del first.store.replace
            second.send(key, PartnersMessage(text=by[0]), by[1])
            return first.store.replace(record)

        first.store.replace = replace
        return first.send(key, PartnersMessage(text=text), once)

    later, repeated = overtaken("110", "b", by=("100", "a")), overtaken("120", "c", by=("120", "c"))
    turns = first.store.find(*key).state.turns
    assert turns == alone(["100", "110", "120"]) and (later.turn, repeated.turn) == (turns[3], turns[5])


def test_a_key_gets_its_first_answer_after_a_restart_and_after_the_end(store):
    talk = Talk(client_of(service_on(store, "price")))
    odd = "'); DROP TABLE nego_conversations; -- %s \0 \U0001f4a1 100"
    answers = talk.say(odd, key="one"), talk.move("quit", key="two")
    talk.client = client_of(service_on(store, "price"))
    assert (talk.say(odd, key="one"), talk.move("quit", key="two")) == answers
    talk.say("something else", key="one", expect=422)
    assert talk.get()["turns"][0]["text"] == odd and len(talk.get()["turns"]) == 4


def test_a_reply_that_was_not_stored_is_not_sent_and_leaves_no_trace(store):
    talk = Talk(client_of(service_on(store, "price")))
    never = "CHECK (revision = 0 OR full_disk IS NOT NULL)"
    execute(store, f"ALTER TABLE nego_conversations ADD COLUMN full_disk INTEGER {never}")
    talk.say("100", key="one", expect=503)
    execute(store, "ALTER TABLE nego_conversations DROP COLUMN full_disk")
    assert talk.say("100", key="one")["turn"] == fields_of(alone(["100"])[1])


def test_a_conversation_keeps_its_model_when_another_takes_the_name(store, tmp_path):
    folder = shutil.copytree(SHIPPED / "price", tmp_path / "shop")
    talk = Talk(client_of(service_on(store, folder)), "shop")
    talk.say(HAGGLING[0])
    shutil.rmtree(folder)
    talk.client = client_of(service_on(store, f"shop={Path(__file__).with_name('fixtures') / 'version-2'}"))
    assert [talk.say(text)["turn"] for text in HAGGLING[1:]] == list(map(fields_of, alone(HAGGLING)[3::2]))
    Talk(talk.client, "shop")
    assert len({row["checksum"] for row in talk.client.get("/results").json()}) == 2


def test_pages_list_the_newest_first_and_results_sum_the_finished(store):
    client = client_of(service_on(store, "price"))
    talks = [Talk(client, brief=LAMP | {"title": "Lamp\0"}) for _ in range(4)]
    talks[0].move("propose", 200), talks[1].move("quit")
    first = client.get("/conversations?limit=3").json()
    second = client.get(f"/conversations?limit=3&before={first['next']}").json()
    listed = [each["id"] for each in first["conversations"] + second["conversations"]]
    assert listed == [talk.id for talk in reversed(talks)] and second["next"] is None
    (row,) = client.get("/results").json()
    assert (row["begun"], row["finished"], row["deal_rate"]["mean"], row["payoff"]["mean"]) == (4, 2, 0.5, 5)
    assert nego.export(store, "logs.csv")["dialogues"] == 2


def released_store(store, version=1):
    """The first release's tables and conversations, with the ready models as they are now."""
    with closing(sqlite3.connect(":memory:")) as released:
        released.executescript((RELEASED / "store.sql").read_text())
        released.row_factory = sqlite3.Row
        rows = list(map(dict, released.execute("SELECT * FROM nego_conversations")))
        tables = [row["sql"] for row in released.execute("SELECT sql FROM sqlite_master WHERE sql > ''")]
    checksums = service_on("present.db").roster.checksums
    with sql.create_engine(database.address(store), poolclass=sql.NullPool).begin() as db:
        for table in tables:
            if db.dialect.name == "postgresql":
                table = table.replace("number INTEGER", "number SERIAL").replace("BLOB", "BYTEA")
                table = table.replace("DOUBLE", "DOUBLE PRECISION")
            db.exec_driver_sql(table)
        old = sql.Table("nego_conversations", sql.MetaData(), autoload_with=db)
        for row in rows:
            del row["number"]
            db.execute(old.insert().values(row | {"checksum": checksums[row["model"]]}))
        db.exec_driver_sql(f"INSERT INTO nego_schema VALUES ({version})")


def differences(store):
    with sql.create_engine(database.address(store), poolclass=sql.NullPool).connect() as db:
        return compare_metadata(MigrationContext.configure(db), TABLES)


def test_a_store_is_migrated_wholly_or_not_at_all_and_a_later_one_is_refused(store):
    released_store(store, version=2)
    execute(store, "CREATE TABLE nego_events (mine TEXT)")  # in the way of one of the last steps
    before = len(differences(store))
    with pytest.raises(nego.NegoError, match="cannot be opened"):
        Store(store)
    assert execute(store, "SELECT version FROM nego_schema") == [(2,)] and len(differences(store)) == before
    execute(store, "DROP TABLE nego_events")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(Store, [store] * 2))
    assert differences(store) == [] and execute(store, "SELECT version FROM nego_schema") == [(4,)]
    execute(store, "UPDATE nego_schema SET version = 5")
    with pytest.raises(nego.NegoError, match="version 5, newer"):
        Store(store)


def test_a_store_of_version_1_opens_whole_and_goes_on(store):
    released_store(store)
    before = execute(store, "SELECT * FROM nego_conversations")
    assert nego.export(store, "logs.csv", game="price")["dialogues"] == 3
    assert execute(store, "SELECT * FROM nego_conversations") == before
    assert execute(store, "SELECT version FROM nego_schema") == [(1,)]
    client, talks = client_of(service_on(store)), {}
    for name, then in json.loads((RELEASED / "store.json").read_text()).items():
        talks[name] = talk = Talk.found(client, then["id"])
        assert {key: talk.get()[key] for key in then} == then, name
        assert client.get(f"{then['link']}/state").json()["status"] == then["status"]
    inbox = client.get("/inbox").json()  # the columns that it lacked are filled from its talks
    assert {each["id"] for each in inbox["waiting"]} >= {talks["pending"].id, talks["yes in a takeover"].id}
    assert talks["open"].id in [each["id"] for each in client.get("/inbox?search=$190").json()["others"]]
    sold = [each.get()["deal"] or 0 for each in talks.values() if each.get()["game"] == "price"]
    assert sum(ledger["total"]["revenue"] for ledger in client.get("/sales").json()) == sum(sold) > 0
    assert talks["open"].say("100", key="first")["turn"] == talks["open"].get()["turns"][1]
    assert "without its reason" in talks["open"].get("/turns/1/why")["reason"]
    assert talks["open"].say("deal")["deal"] == 190 and talks["pending"].post("approve")["deal"] == 200
    assert talks["yes in a takeover"].post("hand-back")["deal"] == 165
    assert 140 < talks["taken over"].post("hand-back")["turn"]["offer"] <= 160  # its typo of 16 left no trace
    assert talks["contract"].say("deal")["status"] == "pending"
    assert talks["handed back"].say("deal")["done"] and talks["empty"].post("messages")["turn"]["offer"]
    assert Talk(client).get()["status"] == "open" and len(client.get("/events").json()["events"]) == 5


def test_another_file_is_left_alone_and_no_password_is_shown(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine " * 100)
    with pytest.raises(nego.NegoError, match="not a database"):
        Store(notes)
    assert notes.read_text() == "mine " * 100
    with pytest.raises(nego.NegoError, match="cannot be opened") as error:
        Store(f"postgresql://nego:hunter2@/talks?host={tmp_path}")
    assert "hunter2" not in str(error.value)


def test_what_was_answered_survives_a_kill_and_a_made_token_opens_it():
    with running("--model", "price") as (server, client):
        talk = Talk(client)
        answers = [talk.say(text)["turn"] for text in HAGGLING[:2]]
        server.kill()
    assert Path("conversations.db").stat().st_mode & 0o077 == 0
    with running("--model", "price", token="") as (server, talk.client):
        talk.say("hello", expect=401)
        token = re.search(r"token: (\S+)", server.stdout.readline())[1]
        talk.client.headers["Authorization"] = f"Bearer {token}"
        answers += [talk.say(text)["turn"] for text in HAGGLING[2:]]
    assert answers == list(map(fields_of, alone(HAGGLING)[1::2]))
