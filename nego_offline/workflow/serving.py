"""serve."""

import os
from collections.abc import Sequence

from ..errors import MissingExtra
from ..files import Place

STORE = "conversations.db"


def serve(
    model: Place | Sequence[Place] = (),
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    store: Place | None = None,
    study: bool = False,
    mcp: bool = False,
) -> None:
    """Serve models, by default the ready ones, until interrupted. The owner's token is in `NEGO_TOKEN`.

    A `model` is a ready one's name, a folder, `NAME=FOLDER` or a script's name. The `store` is an SQLite file
    or a PostgreSQL URL: by default the one in `NEGO_STORE`, or else conversations.db.
    """
    models = [model] if isinstance(model, str | os.PathLike) else model
    try:
        from ..server.running import run
    except ModuleNotFoundError as error:
        raise MissingExtra("The server", "serve") from error
    run(models, host, port, store or os.environ.get("NEGO_STORE") or STORE, study, mcp)
