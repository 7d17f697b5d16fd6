"""The events: their cursor, and their delivery to a receiver that the test runs."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from served import Clock, Talk, client_of, events, put, service_on
from standardwebhooks import Webhook

from nego_offline.server import outbox
from nego_offline.server.webhook import LEASE, Receiver

SECRET = "whsec_" + "bWFkZS11cCBrZXkgZm9yIHRoZSB0ZXN0cw=="


@contextmanager
def receiving(answer):
    """A webhook that checks each signature. `answer` gives an event's status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = Webhook(SECRET).verify(self.rfile.read(int(self.headers["Content-Length"])), self.headers)
            assert event["id"] == self.headers["webhook-id"]
            self.send_response_only(answer(event))
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield Receiver.of(f"http://127.0.0.1:{server.server_port}/hook", SECRET)
        finally:
            server.shutdown()


def until(condition):
    while not condition():
        time.sleep(0.02)


def test_the_cursor_gives_each_event_once(store):
    client = client_of(service_on(store, "price"))
    assert client.get("/events").json() == {"events": [], "next": "0"}
    talk = Talk(client, approval=True)
    talk.move("propose", 200), talk.say("cancel"), talk.move("propose", 200), talk.post("approve")
    first = client.get("/events?limit=3").json()
    second = client.get(f"/events?after={first['next']}").json()
    assert [each["type"] for each in first["events"] + second["events"]] == [
        "pending",
        "withdrawn",
        "pending",
        "deal",
    ]
    assert client.get(f"/events?after={second['next']}").json() == {"events": [], "next": second["next"]}


def test_no_event_overtakes_one_that_commits_late(store):
    slow, client = service_on(store, "price").store, client_of(service_on(store, "price"))
    first, second = Talk(client), Talk(client)
    with ThreadPoolExecutor(1) as thread, slow.transaction():
        outbox.append(slow, slow.find("id", first.id), "", [("person", {})])
        dealing = thread.submit(second.move, "propose", 200)
        with pytest.raises(TimeoutError):
            dealing.result(0.3)
        assert events(client) == []
    assert [each["conversation"] for each in events(client)] == [first.id, second.id]


def test_two_servers_deliver_in_order_to_a_receiver_that_fails_each_first_time(store):
    clock, got = Clock(), []

    def answer(event):
        got.append(event)
        return 204 if got.count(event) > 1 else 500

    with receiving(answer) as webhook:
        one, other = (client_of(service_on(store, "price", clock=clock), webhook=webhook) for _ in range(2))
        put(one, stock=3)
        for talk in [Talk.about(one) for _ in range(3)]:
            talk.move("propose", 200), talk.post("complete")
        with one, other:
            until(lambda: len(got) == 3)
            assert {each["type"] for each in got} == {"deal"}
            until(lambda: clock.move(milliseconds=50) or len(got) == 12)
    for id in {each["conversation"] for each in got}:
        own = [each for each in events(one) if each["conversation"] == id]
        assert [each for each in got if each["conversation"] == id] == [own[0], own[0], own[1], own[1]]


def test_a_receiver_that_hangs_delays_no_reply_and_a_cut_delivery_is_repeated():
    clock, got, let_go = Clock(), [], threading.Event()

    def answer(event):
        got.append(json.dumps(event))
        return 204 if len(got) > 4 or let_go.wait(60) else 500

    with receiving(answer) as webhook:
        with client_of(service_on("talks.db", "price", clock=clock), webhook=webhook) as client:
            for count in range(1, 5):  # more than there are threads for replies
                assert Talk(client).move("propose", 200)["deal"]
                until(lambda count=count: len(got) == count)
        clock.move(seconds=LEASE)
        with client_of(service_on("talks.db", "price", clock=clock), webhook=webhook):
            until(lambda: len(got) == 8)
        let_go.set()
    assert sorted(got[:4]) == sorted(got[4:])


def test_a_running_server_expires_talks_and_erases_old_ones():
    client = client_of(service_on("talks.db", "price", clock=(clock := Clock())), keep_days=30)
    put(client)
    old = Talk(client)
    clock.move(days=29)
    idle = Talk.about(client)
    clock.move(days=2)
    with client:
        until(lambda: idle.get()["status"] == "expired" and "detail" in old.get())
