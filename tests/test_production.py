"""The server where it is deployed: a stuck store, its health, its figures, and who may read its files."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sql
from prometheus_client.parser import text_string_to_metric_families
from served import Clock, Talk, client_of, execute, put, service_on

import nego_offline as nego
from nego_offline.server import database
from nego_offline.server.shop import Shop
from nego_offline.server.store import Store


@contextmanager
def holding(store, statement):
    with sql.create_engine(database.address(store), poolclass=sql.NullPool).begin() as db:
        db.exec_driver_sql(statement)
        yield


def test_a_locked_row_fails_its_own_conversation_and_holds_up_no_other(postgres):
    execute(postgres, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    client = client_of(service := service_on(postgres, "price", clock=(clock := Clock())))
    put(client, stock=None)
    locked, idle, other = Talk.about(client), Talk.about(client), Talk(client)
    with holding(postgres, f"SELECT 1 FROM nego_conversations WHERE id = '{locked.id}' FOR UPDATE"):
        locked.move("propose", 200, key="k", expect=503)
        assert other.move("propose", 200)["deal"] == 200 and client.get("/health").status_code == 200
        clock.move(days=2), Shop(service).sweep()
        assert (locked.get()["status"], idle.get()["status"]) == ("open", "expired")
    assert locked.move("propose", 200, key="k")["deal"] == 200


def test_health_fails_while_the_store_cannot_be_written(store, monkeypatch):
    monkeypatch.setattr("nego_offline.server.health.PATIENCE", 0.5)
    with client_of(service_on(store, "price")) as client:
        lock = "LOCK nego_conversations IN SHARE MODE" if "://" in str(store) else "BEGIN IMMEDIATE"
        with holding(store, lock):
            assert client.get("/health").status_code == client.head("/health").status_code == 503
        monkeypatch.undo()
        assert client.get("/health").json() == {"status": "ok"} and client.head("/health").status_code == 200
    assert Store(store).name  # its version is as it was


def test_metrics_count_by_route_and_show_no_link(store):
    client = client_of(service_on(store, "price"))
    talk = Talk(client, approval=True)
    client.post(f"{talk.link}/messages", json={"move": {"act": "propose", "offer": 200}})
    client.get(f"{talk.link}/nowhere")
    text = client.get("/metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    figures = {(each.name, *sorted(each.labels.values())): each.value for each in samples}
    assert figures["nego_requests_total", "/talk/{secret}/messages", "200", "POST"] == 1
    assert figures["nego_conversations", "pending"] == figures["nego_conversations_waiting",] == 1
    assert talk.link.split("/")[-1] not in text


def test_openapi_has_each_routes_errors():
    paths = client_of(service_on("talks.db", "price")).get("/openapi.json").json()["paths"]
    assert {"401", "404", "409", "413", "422", "503"} <= set(
        paths["/conversations/{id}/approve"]["post"]["responses"]
    )
    assert {"404", "409", "429"} <= set(paths["/talk/{secret}/messages"]["post"]["responses"])


@pytest.mark.parametrize("name", ["~/talks.db", "$HOME/talks.db", "sqlite:///~/talks.db"])
def test_a_store_in_the_home_folder_lies_there_and_its_export_is_as_private(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    Talk(client_of(service_on(name, "price"))).move("quit")
    nego.export("~/talks.db", "logs.csv")
    assert not {"~", "$HOME"} & set(os.listdir())
    assert (home / "talks.db").stat().st_mode & 0o077 == Path("logs.csv").stat().st_mode & 0o077 == 0


def test_postgresqls_keywords_name_a_database(postgres):
    execute(postgres, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    url = sql.make_url(postgres)
    given = url.translate_connect_args(username="user", database="dbname") | dict(url.query)
    keywords = " ".join(f"{name}={value}" for name, value in (given | {"password": "hunter2"}).items())
    Talk(client_of(service := service_on(keywords, "price"))).move("quit")
    assert execute(postgres, "SELECT status FROM nego_conversations") == [("no_deal",)]
    assert nego.export(keywords, "logs.csv")["dialogues"] == 1 and "hunter2" not in service.store.name


@pytest.mark.parametrize(
    "name",
    ["Server=db;Password=hunter2", "postgresql:/me:hunter2@db/x", "me:hunter2@db/x", "$UNSET_HERE/x.db"],
)
def test_what_is_no_files_name_never_becomes_a_file(name):
    before = os.listdir()
    with pytest.raises(nego.NegoError) as error:
        Store(name)
    assert "hunter2" not in str(error.value) and os.listdir() == before
