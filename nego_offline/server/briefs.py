"""What the owner's form asks before a conversation starts: a file's fields, and a preview of a brief."""

from base64 import b64decode
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w
from pydantic import BaseModel, Field, ValidationError

from ..core.form import Control
from ..core.language import is_amount
from ..errors import DAMAGE, NegoError
from ..files import read_fields
from ..talk.events import PARTNER
from .board import Cells
from .record import fields_of, form_of
from .refusals import Invalid
from .requests import BriefFile, Draft
from .service import Service


class Landmark(BaseModel):
    name: str
    cells: Cells
    worth: str


class Preview(BaseModel):
    heading: str = Field(description="Of the partner's page.")
    limit: float = Field(description="The minimum, or else its default.")
    limit_words: str
    controls: list[Control]
    landmarks: list[Landmark]
    toml: str = Field(description="The brief as a file, with any minimum.")


def preview(service: Service, draft: Draft) -> Preview:
    state = service.talk_for(service.roster.named(draft.model), draft.brief, draft.settings).state
    form = form_of(state)
    limit = form.limit(draft.minimum)
    landmarks = [
        Landmark(name=name, cells=form.cells(offer), worth=form.in_words(form.amount(offer) or 0))
        for name, offer in form.landmarks(draft.minimum).items()
    ]
    return Preview(
        heading=state.context.heading(PARTNER),
        limit=limit,
        limit_words=form.in_words(limit),
        controls=form.controls(),
        landmarks=landmarks,
        toml=tomli_w.dumps(_filled({"minimum": draft.minimum} | draft.brief)),
    )


def read_brief(service: Service, file: BriefFile) -> Draft:
    """The brief in a TOML or JSON file, for the chosen model if that has its fields, or else for another."""
    with TemporaryDirectory(prefix="nego-brief-") as folder:
        path = Path(folder, "brief.json" if file.name.lower().endswith(".json") else "brief.toml")
        try:
            path.write_bytes(b64decode(file.content))
            brief = read_fields(path)
            minimum = brief.pop("minimum", None)
            agents = service.roster.named(file.model), *service.roster.agents.values()
            agent = max(agents, key=lambda agent: sum(each.name in brief for each in fields(agent.kind)))
            if minimum is not None and not is_amount(minimum):
                raise NegoError(f"Its minimum must be a number, not {minimum!r:.40}.")
            draft = Draft(model=agent.name, brief=brief, minimum=minimum)
            checked = service.talk_for(agent, brief, draft.settings).brief
        except ValidationError as error:  # such as a date, which TOML has and a brief has not
            raise Invalid(f"{file.name} holds something that no brief can.", "content") from error
        except DAMAGE as error:
            cause = str(error).replace(str(path), file.name)
            raise Invalid(
                cause if file.name in cause else f"{file.name} is no brief. {cause}", "content"
            ) from error
    return draft.model_copy(update={"brief": fields_of(checked)})


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    """A table without its empty fields, since TOML has no null."""
    kept = {key: value for key, value in table.items() if value not in (None, "", {})}
    return {key: _filled(value) if isinstance(value, dict) else value for key, value in kept.items()}
