"""serve."""

from typing import Any

import click

import nego_offline as nego

from . import options


@click.command()
@click.option(
    "--model",
    multiple=True,
    help="A ready model, a folder, NAME=FOLDER or a script; may be repeated.  [default: the ready models]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any.")
@click.option(
    "--store", help="An SQLite file or a PostgreSQL URL.  [default: NEGO_STORE, or conversations.db]"
)
@click.option("--study", is_flag=True, help="Add /study, which deals each visitor a model and a scenario.")
@click.option("--mcp", is_flag=True, help="Add tools for assistants, at /mcp and on standard input.")
@click.option("--listings", type=options.PATH, help="A table of listings: CSV, Excel, JSON or Parquet.")
@click.option("--webhook", metavar="URL", help="Gets each event, signed with the key in NEGO_WEBHOOK_SECRET.")
@click.option(
    "--origin", metavar="URL", multiple=True, help="A site that may show the button; may be repeated."
)
@click.option("--keep-days", type=float, help="Erase a conversation so long after its last change.")
@options.wordings
@options.llm
def serve(**given: Any) -> None:
    """Serve conversations over HTTP, with pages for the partner and the owner, whose token is NEGO_TOKEN."""
    nego.serve(**given)
