"""What the server's tests share: a client on a store, and a real server."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache

import httpx2
import sqlalchemy as sql
from fastapi.testclient import TestClient

from nego_offline.server import database
from nego_offline.server.app import create_app
from nego_offline.server.roster import Roster, find_agents
from nego_offline.server.service import Service
from nego_offline.server.store import Store
from nego_offline.server.study import Study

TOKEN = "a-token-for-tests"
OWNER = {"Authorization": f"Bearer {TOKEN}"}
LAMP = {"role": "seller", "listing_price": 200, "title": "Lamp"}
ITEMS = {"counts": {"hat": 2, "book": 1, "ball": 3}, "values": {"hat": 0, "book": 4, "ball": 2}}
TERMS = {
    "points": {
        "price": {8000: 50, 12000: 0},
        "delivery": {14: 30, 42: 0},
        "warranty": {"none": 0, "one year": 20},
    },
    "steps": {"price": 100, "delivery": 7},
    "units": {"price": "$", "delivery": "days"},
}
HAGGLING = ["hi, is it still there?", "would you take 100?", "110", "120 is my limit", "ok 125"]
SERVE = [sys.executable, "-m", "nego_cli", "serve"]
agents = cache(lambda *models: find_agents(models))


class Clock:
    """It stands still until it is moved."""

    def __init__(self):
        self.now = datetime.now(UTC).replace(microsecond=0)

    def __call__(self):
        return self.now

    def move(self, **time):
        self.now += timedelta(**time)


def service_on(store, *models, **more):
    store = Store(store)
    return Service(Roster(agents(*models), store), store, **more)


def client_of(service, study=False, **more):
    app = create_app(service, TOKEN, Study(service, seed=0) if study else None, **more)
    return TestClient(app, headers=OWNER)


def put(client, id="lamp", expect=200, **more):
    answer = client.put(f"/listings/{id}", json={"model": "price", "brief": LAMP, "minimum": 140} | more)
    assert answer.status_code == expect, answer.text
    return answer.json()


def events(client, *types):
    return [each for each in client.get("/events").json()["events"] if each["type"] in types or not types]


class Talk:
    """One conversation, through the owner's routes."""

    def __init__(self, client, model="price", brief=LAMP, **more):
        more = {"seed": 0, "minimum": 140 if brief is LAMP else None} | more
        started = client.post("/conversations", json={"model": model, "brief": brief, **more})
        assert started.status_code == 201, started.text
        self.client, self.id, self.link = client, started.json()["id"], started.json()["link"]

    @classmethod
    def found(cls, client, id):
        """One that is in the store already."""
        talk = cls.__new__(cls)
        talk.client, talk.id = client, id
        return talk

    @classmethod
    def about(cls, client, customer=None, listing="lamp", expect=201, **more):
        started = client.post("/conversations", json={"listing": listing, "customer": customer, **more})
        assert started.status_code == expect, started.text
        talk = cls.found(client, started.json().get("id"))
        talk.link, talk.started = started.json().get("link"), started.json()
        return talk

    def post(self, route, expect=200, key=None, **body):
        headers = {"Idempotency-Key": key} if key else {}
        answer = self.client.post(f"/conversations/{self.id}/{route}", json=body, headers=headers)
        assert answer.status_code == expect, answer.text
        return answer.json()

    def say(self, text, **more):
        return self.post("messages", text=text, **more)

    def move(self, act, offer=None, route="messages", **more):
        return self.post(route, move={"act": act, "offer": offer}, **more)

    def get(self, route=""):
        return self.client.get(f"/conversations/{self.id}{route}").json()


def execute(store, statement):
    with sql.create_engine(database.address(store), poolclass=sql.NullPool).begin() as db:
        result = db.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


@contextmanager
def running(*flags, token=TOKEN, port=0):
    """`nego serve` in a process of its own, and a client of it."""
    pipes = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }
    with subprocess.Popen(
        [*SERVE, *map(str, ("--port", port, *flags))], env=os.environ | {"NEGO_TOKEN": token}, **pipes
    ) as server:
        try:
            said = server.stdout.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+", said)
            assert url, said + server.stdout.read()
            with httpx2.Client(base_url=url[0], headers=OWNER, timeout=60, trust_env=False) as client:
                yield server, client
        finally:
            server.kill()
