"""Starts the server, and says where it is."""

import errno
import gc
import os
import re
import secrets
import socket
import stat
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from threading import Thread

import uvicorn

from ..display import labelled
from ..errors import NegoError
from ..files import Place
from ..language.llm import LanguageModel
from ..progress import listener
from .app import create_app
from .catalogue import load_catalogue
from .roster import Roster, find_agents, with_wordings
from .service import Service
from .shop import Shop
from .store import Store
from .study import Study
from .web import THREADS, THREADS_WITH_LLM
from .webhook import Receiver

MOST_DAYS = 36_500
# A link is a key: no cache may keep its answers, and no other site is told it.
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def run(
    models: Sequence[Place],
    host: str,
    port: int,
    place: Place,
    study: bool,
    mcp: bool,
    wordings: Place | None,
    llm: LanguageModel | None,
    listings: Place | None,
    webhook: str | None,
    origins: Sequence[str],
    keep_days: float | None,
) -> None:
    chosen = os.environ.get("NEGO_TOKEN", "")
    if not re.fullmatch(r"[!-~]+", token := chosen or secrets.token_urlsafe(24)):
        raise NegoError("NEGO_TOKEN must be ASCII without spaces, since it travels in a header.")
    if keep_days is not None and not 0 < keep_days <= MOST_DAYS:
        raise NegoError(f"--keep-days must be above 0, and at most {MOST_DAYS:,}, not {keep_days:g}.")
    receiver = Receiver.of(webhook, os.environ.get("NEGO_WEBHOOK_SECRET", "")) if webhook else None
    app_of = partial(create_app, origins=list(map(_origin, origins)), webhook=receiver, keep_days=keep_days)
    agents = with_wordings(find_agents(models), wordings) if wordings else find_agents(models)
    if llm:
        THREADS.total_tokens = THREADS_WITH_LLM
    with _listen(host, port, or_any=mcp and _is_piped()) as listening, closing(Store(place)) as store:
        service = Service(Roster(agents, store), store, llm=llm)
        trial = Study(service) if study else None
        loaded = [load_catalogue(Shop(service), listings)] if listings else []
        if mcp:
            from .tools import OverHTTP, create_tools, serve_stdio  # a second's import

            tools = create_tools(service)
            app = app_of(service, token, trial, lambda _: tools.session_manager.run())
            app.add_route("/mcp", OverHTTP.of(tools, token))  # type: ignore[arg-type]
        else:
            app = app_of(service, token, trial)
        # An access log would hold the partners' links.
        config = uvicorn.Config(app, log_level="warning", access_log=False, headers=list(_HEADERS.items()))
        server = uvicorn.Server(config)

        has_moved = port not in (0, got := listening.getsockname()[1])
        url = f"http://{f'[{host}]' if ':' in host else host}:{got}"
        names = (labelled(each.name, each.model.card.simulated and not each.script) for each in agents)
        lines = [f"Serving {', '.join(names)} at {url}, with the conversations in {store.name}."]
        lines += [f"Port {port} is in use, perhaps by another copy, so this one has port {got}."] * has_moved
        lines += [] if chosen else [f"The owner's token: {token}"]
        lines += [f"The owner's page: {url}/{'' if chosen else f'#token={token}'}", f"The routes: {url}/docs"]
        if worded := [each.name for each in agents if each.wordings]:
            lines += [f"The wordings in {wordings} are for {', '.join(worded)}."]
        lines += loaded + [f"The study: {url}/study"] * study + [f"The tools: {url}/mcp"] * mcp
        (listener().note if mcp else listener().say)("\n".join(lines))  # MCP takes standard output

        def stop(had_assistant: bool) -> None:
            server.should_exit = had_assistant or has_moved  # a service's input may be an empty pipe

        if mcp and not sys.stdin.isatty():
            Thread(target=serve_stdio, args=(service, stop), daemon=True).start()
        gc.freeze()  # or each full collection would walk the libraries, while every reply waits
        server.run([listening])


def _origin(given: str) -> str:
    """An origin as a browser sends it."""
    if not re.fullmatch(r"\*|https?://[a-z0-9.:\[\]_-]+", origin := given.lower().removesuffix("/")):
        raise NegoError(
            f"--origin takes a site without a path, such as https://shop.example.com, not {given!r}."
        )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _is_piped() -> bool:
    """Whether standard input comes from a program, as an assistant's does."""
    return stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


def _listen(host: str, port: int, or_any: bool = False) -> socket.socket:
    """With `or_any`, a port that is in use gives way to a free one: some assistants start two copies."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        if or_any and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _listen(host, 0)
        raise NegoError(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from error
    # Connections inherit it. asyncio sets it only on sockets of its own, and each answer would wait 40 ms.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
