"""A made-up shop, which goes from the button to a checkout. docs/shop.md says how to run it."""

import csv
import os
from pathlib import Path
from typing import Annotated, Any

import click
import fastapi
import httpx2
import uvicorn
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Template

HERE = Path(__file__).parent
PAGE = Template((HERE / "shop.html").read_text(encoding="utf-8"), autoescape=True)
IDS = [
    row["id"] for row in csv.DictReader((HERE / "listings.csv").read_text(encoding="utf-8").splitlines()[1:])
]
Conversation = Annotated[str, fastapi.Path(pattern="^[0-9a-f]{16}$")]  # it becomes part of an owner's route


def create_shop(nego: str, token: str) -> fastapi.FastAPI:
    app = fastapi.FastAPI(openapi_url=None)
    owner = httpx2.Client(base_url=nego, headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    def verified(conversation: str) -> Any:
        """The deal as the server has it, or None. Nothing that the browser says of it is believed."""
        if (answer := owner.get(f"/conversations/{conversation}")).status_code == 404:
            return None
        talk = answer.raise_for_status().json()
        return talk if talk["sale"] in ("held", "sold") else None

    @app.get("/")
    def front() -> HTMLResponse:
        listings = [owner.get(f"/listings/{id}").raise_for_status().json() for id in IDS]
        return HTMLResponse(PAGE.render(nego=nego, listings=listings))

    @app.get("/checkout/{conversation}")
    def checkout(conversation: Conversation) -> HTMLResponse:
        talk = verified(conversation)
        return HTMLResponse(PAGE.render(talk=talk), 200 if talk else 404)

    @app.post("/checkout/{conversation}")
    def pay(conversation: Conversation) -> RedirectResponse:
        if verified(conversation):
            # A real shop authorises the amount in `deal` here, in an order under the conversation's id,
            # and captures it once `complete` has succeeded.
            owner.post(f"/conversations/{conversation}/complete")
        return RedirectResponse(f"/checkout/{conversation}", 303)

    return app


@click.command(help="Serve a made-up shop. NEGO_TOKEN must hold the token of `nego serve`.")
@click.option("--nego", default="http://127.0.0.1:8000", show_default=True, help="Where `nego serve` is.")
@click.option("--port", default=8080, show_default=True)
def main(nego: str, port: int) -> None:
    if not (token := os.environ.get("NEGO_TOKEN")):
        raise click.ClickException("Set NEGO_TOKEN to the token of `nego serve`.")
    uvicorn.run(create_shop(nego.removesuffix("/"), token), port=port, access_log=False)


if __name__ == "__main__":
    main()
