"""Measures `nego serve` with the ready models: its start, its speed, its memory, and what a kill loses."""

import asyncio
import itertools
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import psutil

import nego_offline as nego
from nego_offline.display import markdown

TOKEN, AT_ONCE, STORED = "benchmark", 50, 100_000
OVERVIEWS = (
    "/inbox",
    "/inbox?search=nowhere",
    "/results",
    "/sales",
)  # a search that finds nothing reads the most
PARTNERS: dict[str, tuple[dict[str, Any], list[str]]] = {
    "price": (
        {"role": "seller", "listing_price": 200, "title": "Lamp"},
        [
            "Hi, is it still for sale?",
            "Would you take 100?",
            "I could go to $110.",
            "How about 120 then?",
            "deal",
        ],
    ),
    "division": (
        {"counts": {"book": 1, "hat": 2, "ball": 3}, "values": {"book": 4, "hat": 0, "ball": 2}},
        [
            "hello",
            "i'd like the book and the balls",
            "i need the book and 2 balls",
            "just the book then",
            "deal",
        ],
    ),
}


@dataclass
class Talk:
    """A conversation as its client knows it."""

    model: str
    seed: int
    listing: str = ""
    id: str = ""
    answers: list[Any] = field(default_factory=list)
    done: bool = False


class Connection:
    """The least of HTTP, so that the load takes little of the cores that the server has."""

    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self._reader, self._writer = streams

    def close(self) -> None:
        self._writer.close()

    async def call(self, path: str, body: Any = None, key: object = "", method: str = "") -> Any:
        sent = "" if body is None else json.dumps(body)
        method = method or ("POST" if sent else "GET")
        self._writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {TOKEN}\r\n"
            f"Idempotency-Key: {key}\r\nContent-Type: application/json\r\nContent-Length: {len(sent)}\r\n"
            f"\r\n{sent}".encode()
        )
        head = await self._reader.readuntil(b"\r\n\r\n")
        if head.startswith(b"HTTP/1.1 204"):
            return None
        answer = await self._reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        if not head.startswith(b"HTTP/1.1 2"):
            raise click.ClickException(f"{path}: {answer!r}")
        return json.loads(answer)

    async def step(self, talk: Talk) -> float:
        """Send a talk's next message, and return the seconds that its answer took."""
        brief, texts = PARTNERS[talk.model]
        if not talk.id:
            start = {"model": talk.model, "brief": brief, "seed": talk.seed}
            if talk.listing:
                start = {"listing": talk.listing, "customer": str(talk.seed)}
            talk.id = (await self.call("/conversations", start))["id"]
        started, turn = time.perf_counter(), len(talk.answers)
        answer = await self.call(f"/conversations/{talk.id}/messages", {"text": texts[turn]}, turn)
        talk.answers.append(answer["turn"])
        talk.done = answer["done"] or turn + 1 == len(texts)
        return time.perf_counter() - started


async def connect(port: int) -> Connection:
    return Connection(await asyncio.open_connection("127.0.0.1", port))


@contextmanager
def serving(store: str, *flags: str) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "nego_cli", "serve", "--port", "0", "--store", store, *flags]
    with subprocess.Popen(command, env=os.environ | {"NEGO_TOKEN": TOKEN}, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield (
                psutil.Process(server.pid),
                int(re.findall(rb"127.0.0.1:(\d+)", server.stdout.readline())[0]),
            )
        finally:
            server.kill()


def new_talks() -> Iterator[Talk]:
    return map(Talk, itertools.cycle(PARTNERS), itertools.count())


async def load(port: int, talks: Iterator[Talk], seconds: float, times: list[float]) -> None:
    """Play many talks at once, with no pause between an answer and the next message."""

    async def client() -> None:
        with closing(await connect(port)) as connection:
            while time.perf_counter() < end and (talk := next(talks, None)):
                while not talk.done:
                    times.append(await connection.step(talk))

    end = time.perf_counter() + seconds
    for outcome in await asyncio.gather(*(client() for _ in range(AT_ONCE)), return_exceptions=True):
        if outcome:
            raise outcome


async def speed(store: str, name: str, seconds: float) -> list[str]:
    started, talks = time.perf_counter(), new_talks()
    with serving(store) as (server, port):
        with closing(await connect(port)) as connection:
            await connection.step(next(talks))
        first, times = time.perf_counter() - started, list[float]()
        used, started = sum(server.cpu_times()[:2]), time.perf_counter()
        await load(port, talks, seconds, times)
        rate, cpu = (
            len(times) / (time.perf_counter() - started),
            (sum(server.cpu_times()[:2]) - used) / len(times),
        )
        waits = (f"{1000 * wait:.0f} ms" for wait in np.percentile(times, [50, 99]))
        memory = f"{server.memory_info().rss / 2**20:.0f} MB"
        return [name, f"{first:.1f} s", f"{rate:.0f}", *waits, f"{1000 * cpu:.1f} ms", memory]


async def overview(store: str, stored: int) -> str:
    """How long the owner's page waits for its list and its results, and how long a deletion takes."""
    waits = {}
    with serving(store) as (_, port), closing(await connect(port)) as connection:
        for path in OVERVIEWS * 2:  # the second time, their libraries are loaded
            started = time.perf_counter()
            await connection.call(path)
            waits[path] = f"{path} takes {1000 * (time.perf_counter() - started):.0f} ms"
        started = time.perf_counter()
        await connection.call("/customers/nobody", method="DELETE")
        waits["DELETE"] = f"a deletion takes {time.perf_counter() - started:.1f} s"
    size = os.path.getsize(store) / stored
    return f"With {stored:,} stored, of {size / 1000:.1f} KB each, {', '.join(waits.values())}."


def fill(file: str, stored: int) -> None:
    """Copy the conversations of an SQLite store under new ids, until it has enough."""
    with closing(sqlite3.connect(file)) as db, db:
        kept = "revision, study, game, model, checksum, title, status, created, updated, payoff, contents"
        kept += ", standing, searched, day, role, currency, revenue, profit"
        while (missing := stored - db.execute("SELECT count(*) FROM nego_conversations").fetchone()[0]) > 0:
            db.execute(
                f"INSERT INTO nego_conversations (id, secret, {kept}) SELECT hex(randomblob(8)), "
                f"hex(randomblob(16)), {kept} FROM nego_conversations LIMIT ?",
                [missing],
            )


async def kill(server: psutil.Process, times: list[float], answers: int) -> None:
    while len(times) < answers:
        await asyncio.sleep(0.023)  # so that it falls anywhere within a request
    server.kill()


async def kills(store: str, count: int) -> str:
    """Kill the server under load. Each client then sends its unanswered message again, with its key."""
    fresh, rng, lost = new_talks(), random.Random(0), 0
    talks: list[Talk] = []
    checked = 0

    def noted(talk: Talk) -> Talk:
        talks.append(talk)
        return talk

    cut: list[Talk] = []
    for killed in range(count + 1):
        with serving(store) as (server, port):
            with closing(await connect(port)) as connection:
                for talk in (talk for talk in [*cut, *talks[checked:]] if talk.id):
                    stored = (await connection.call(f"/conversations/{talk.id}"))["turns"][1::2]
                    lost += stored[: len(talk.answers)] != talk.answers
            cut, checked = [talk for talk in talks if not talk.done], len(talks)
            if killed == count:
                await load(port, iter(cut), np.inf, [])
                break
            times: list[float] = []
            killer = asyncio.create_task(kill(server, times, rng.randint(50, 150)))
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                await load(port, itertools.chain(cut, map(noted, fresh)), np.inf, times)
            await killer
    models, changed = {name: nego.load_agent(name) for name in PARTNERS}, 0
    for talk in talks:
        model, (brief, texts) = models[talk.model], PARTNERS[talk.model]
        alone = model.negotiate(model.game.spec.language.brief(**brief), talk.seed)
        changed += talk.answers != [asdict(alone.reply(text)) for text in texts if not alone.done]
    answered = sum(len(talk.answers) for talk in talks)
    return (
        f"{count} kills, in {len(talks):,} conversations with {answered:,} answers: {lost} lost an answer, "
        f"and {changed} went otherwise than alone."
    )


@click.command(help=__doc__)
@click.option("--postgres", metavar="URL", help="An empty database, to measure beside SQLite.")
@click.option("--seconds", default=15, show_default=True, help="Of each load.")
@click.option("--kills", "count", default=20, show_default=True)
def main(postgres: str | None, seconds: int, count: int) -> None:
    with TemporaryDirectory() as folder:
        rows = [asyncio.run(speed(file := str(Path(folder, "talks.db")), "SQLite, empty", seconds))]
        fill(file, STORED // 10)
        tenth = asyncio.run(overview(file, STORED // 10))
        fill(file, STORED)
        rows.append(asyncio.run(speed(file, f"SQLite, {STORED:,} stored", seconds)))
        if postgres:
            rows.append(asyncio.run(speed(postgres, "PostgreSQL, empty", seconds)))
        header = "store", "first reply", "replies a second", "median", "99%", "CPU a reply", "memory"
        print(markdown(header, rows), tenth, asyncio.run(overview(file, STORED)), sep="\n\n")
        if count:
            print(asyncio.run(kills(str(Path(folder, "killed.db")), count)))


if __name__ == "__main__":
    main()
