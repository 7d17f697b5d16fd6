"""Work that goes on beside the requests, on threads that they do not use."""

import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import anyio

Chore = Callable[[], Coroutine[Any, Any, None]]
Result = TypeVar("Result")
_LOG = logging.getLogger("uvicorn.error")


def log_failure(what: str, error: Exception) -> None:
    cause = str(error.__cause__ or error).partition("\n")[0]  # later lines may quote the row
    _LOG.error("%s failed: %a", what, cause)


async def attempt(
    function: Callable[..., Result], *arguments: Any, threads: anyio.CapacityLimiter | None = None
) -> Result | None:
    """The function's result, or None if it failed. A chore must live on, and its next round tries again."""
    try:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=threads)
    except Exception as error:
        log_failure("A chore", error)
        return None


async def repeat(function: Callable[[], Any], seconds: float) -> None:
    while True:
        await attempt(function)
        await anyio.sleep(seconds)


@asynccontextmanager
async def doing(chores: Sequence[Chore]) -> AsyncIterator[None]:
    async with anyio.create_task_group() as tasks:
        for chore in chores:
            tasks.start_soon(chore)
        yield
        tasks.cancel_scope.cancel()
