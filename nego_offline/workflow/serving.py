"""serve."""

import os
from collections.abc import Sequence

from ..errors import MissingExtra
from ..files import Place
from ..language.llm import LanguageModel, as_language_model

STORE = "conversations.db"


def serve(
    model: Place | Sequence[Place] = (),
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    store: Place | None = None,
    study: bool = False,
    mcp: bool = False,
    wordings: Place | None = None,
    llm: LanguageModel | str | None = None,
    llm_model: str | None = None,
    listings: Place | None = None,
    webhook: str | None = None,
    origin: str | Sequence[str] = (),
    keep_days: float | None = None,
) -> None:
    """Serve models, by default the ready ones, until interrupted. The owner's token is in `NEGO_TOKEN`.

    A `model` is a ready one's name, a folder, `NAME=FOLDER` or a script's name. The `store` is an SQLite file
    or a PostgreSQL URL: by default the one in `NEGO_STORE`, or else conversations.db. `wordings` is a TOML
    file of the owner's sentences, and `llm` a language model that helps to read and write messages.

    `listings` is a shop's catalogue, and `webhook` a URL that gets each event, signed with the key in
    `NEGO_WEBHOOK_SECRET`. An `origin` is a site that may show the button. With `keep_days`, a conversation is
    erased that many days after its last change.
    """
    models = [model] if isinstance(model, str | os.PathLike) else model
    try:
        from ..server.running import run
    except ModuleNotFoundError as error:
        raise MissingExtra("The server", "serve") from error
    store = store or os.environ.get("NEGO_STORE") or STORE
    shop = listings, webhook, [origin] if isinstance(origin, str) else origin, keep_days
    run(models, host, port, store, study, mcp, wordings, as_language_model(llm, llm_model), *shop)
