"""Measures a served shop: a race for the last unit, events through kills, and a large made-up catalogue."""

import asyncio
import itertools
import json
import os
import random
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import click
import numpy as np
from server import AT_ONCE, PARTNERS, Talk, connect, kill, load, serving
from standardwebhooks import Webhook

from nego_offline.display import markdown
from nego_offline.server.catalogue import load_catalogue
from nego_offline.server.roster import Roster, find_agents
from nego_offline.server.service import Service
from nego_offline.server.shop import Shop
from nego_offline.server.store import Store

LISTINGS, RACES, ROUNDS = 100_000, 10, 8
LAMP = {"model": "price", "brief": PARTNERS["price"][0], "minimum": 140}
PRICE = "--model", "price"


async def call(port: int, *given: Any, **more: Any) -> Any:
    with closing(await connect(port)) as connection:
        return await connection.call(*given, **more)


async def race(store: str) -> str:
    deals, told = [], 0
    with serving(store, *PRICE) as (_, one), serving(store, *PRICE) as (_, other):
        for listing in (secrets.token_hex(4) for _ in range(RACES)):
            await call(one, f"/listings/{listing}", LAMP | {"stock": 1}, method="PUT")
            talks = []
            for port in (one, other) * (AT_ONCE // 2):
                id = (await call(port, "/conversations", {"listing": listing}))["id"]
                talks.append((port, f"/conversations/{id}/messages"))
                await call(*talks[-1], {}, "open")
            answers = await asyncio.gather(*(call(*talk, {"move": {"act": "accept"}}) for talk in talks))
            deals.append(sum(answer["deal"] is not None for answer in answers))
            told += sum("reserved" in answer["turn"]["text"] for answer in answers)
    return f"Races of {AT_ONCE} buyers over two processes made {deals} deals. {told} heard 'reserved'."


@contextmanager
def receiving(attempts: list[tuple[Any, bool]]) -> Iterator[str]:
    """The URL of a receiver that fails half the time. It notes each event, and whether it took it."""
    os.environ["NEGO_WEBHOOK_SECRET"] = secret = f"whsec_{secrets.token_hex(16)}"
    rng = random.Random(0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if len(body := self.rfile.read(size := int(self.headers["Content-Length"]))) == size:
                attempts.append(
                    (Webhook(secret).verify(body, dict(self.headers)), taken := rng.random() < 0.5)
                )
                with suppress(ConnectionError):
                    self.send_response_only(204 if taken else 500)
                    self.end_headers()

    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver:
        Thread(target=receiver.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{receiver.server_port}"
        receiver.shutdown()


async def buy(port: int, listing: str, answered: list[float], deals: set[str]) -> None:
    """Make deals and complete them, until the server is killed."""
    with suppress(ConnectionError, asyncio.IncompleteReadError), closing(await connect(port)) as connection:
        while True:
            id = (await connection.call("/conversations", {"listing": listing}))["id"]
            await connection.call(f"/conversations/{id}/messages", {"move": {"act": "propose", "offer": 200}})
            deals.add(id)
            answered.append(time.perf_counter())
            await connection.call(f"/conversations/{id}/complete", {})


async def kills(store: str, count: int) -> str:
    """Kill a server under load, again and again. A second one delivers events beside it."""
    attempts: list[tuple[Any, bool]] = []
    listing, rng, deals, events = secrets.token_hex(4), random.Random(0), set[str](), list[Any]()
    with ExitStack() as stack:
        flags = *PRICE, "--webhook", stack.enter_context(receiving(attempts))
        _, steady = stack.enter_context(serving(store, *flags))
        await call(steady, f"/listings/{listing}", LAMP | {"stock": None}, method="PUT")
        after = "0"
        for _ in range(count):
            with serving(store, *flags) as (server, port):
                answered: list[float] = []
                buyers = (buy(port, listing, answered, deals) for _ in range(10))
                await asyncio.gather(kill(server, answered, rng.randint(20, 50)), *buyers)
        last_kill = time.perf_counter()
        while (page := await call(steady, f"/events?after={after}"))["events"]:
            events, after = events + page["events"], page["next"]
        while missing := {each["id"] for each in events} - {each["id"] for each, taken in attempts if taken}:
            if time.perf_counter() > last_kill + 300:
                break
            await asyncio.sleep(0.5)
        waited, counted = time.perf_counter() - last_kill, await call(steady, f"/listings/{listing}")
    stored = {
        each["conversation"]
        for each in events
        if (each["type"], each["data"]["listing"]) == ("deal", listing)
    }
    ids, bodies = defaultdict[str, list[str]](list), {json.dumps(each) for each, _ in attempts}
    for event, _ in attempts:
        ids[event["conversation"]].append(event["id"])
    return (
        f"{count} kills: {len(deals - stored)} of {len(deals):,} answered deals have no event, and "
        f"{len(stored):,} deals hold or sold {counted['held'] + counted['sold']:,} units. {len(missing)} of "
        f"{len(events):,} events had not arrived {waited:.0f} s after the last kill. "
        f"In {len(attempts):,} attempts there were {len(bodies):,} different bodies and ids, and "
        f"{sum(each != sorted(each) for each in ids.values())} conversations out of order."
    )


async def catalogue(store: str, folder: str) -> str:
    rng, file = random.Random(0), Path(folder, "made-up.csv")
    rows = (
        f"sku-{n},Lamp {n},{rng.randint(180, 220)},{rng.randint(90, 150)},{n % 9 + 2},c{n % 30},{n % 60}\n"
        for n in range(LISTINGS)
    )
    file.write_text("id,title,listing_price,minimum,stock,category,days_listed\n" + "".join(rows))

    loads = []
    with closing(opened := Store(store)):
        shop = Shop(Service(Roster(find_agents(["price"]), opened), opened))
        for _ in range(2):
            started = time.perf_counter()
            load_catalogue(shop, file)
            loads.append(time.perf_counter() - started)

    talks = (
        (Talk("price", n) for n in itertools.count()),
        (Talk("price", n, f"sku-{rng.randrange(LISTINGS)}") for n in itertools.count()),
    )
    times, cpu = (list[float](), list[float]()), [0.0, 0.0]
    with serving(str(Path(folder, "empty.db")), *PRICE) as empty, serving(store, *PRICE) as full:
        for turn in range(2 * ROUNDS + 2):  # in turns, so that other work on the machine slows both alike
            server, port = (empty, full)[side := turn % 2]
            used, warm = sum(server.cpu_times()[:2]), turn > 1
            await load(port, talks[side], 1, times[side] if warm else [])
            cpu[side] += warm * (sum(server.cpu_times()[:2]) - used)
    table = [
        [name, f"{1000 * np.median(waits):.0f} ms", f"{1000 * used / len(waits):.1f} ms"]
        for name, waits, used in zip(("none, in SQLite", f"{LISTINGS:,}"), times, cpu, strict=True)
    ]
    header = "listings", f"median, with {AT_ONCE} talks at once", "CPU a reply"
    loading = f"{LISTINGS:,} listings load in {loads[0]:.1f} s, and again in {loads[1]:.1f} s."
    return f"{loading}\n\n{markdown(header, table)}"


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["race", "kills", "catalogue"]))
@click.option("--postgres", metavar="URL", help="An empty database, to measure in place of SQLite.")
@click.option("--kills", "count", default=20, show_default=True)
def main(parts: tuple[str, ...], postgres: str | None, count: int) -> None:
    with TemporaryDirectory() as folder:
        store = postgres or str(Path(folder, "shop.db"))
        if not parts or "race" in parts:
            print(asyncio.run(race(store)), flush=True)
        if not parts or "kills" in parts:
            print(asyncio.run(kills(store, count)), flush=True)
        if not parts or "catalogue" in parts:
            print(asyncio.run(catalogue(store, folder)))


if __name__ == "__main__":
    main()
