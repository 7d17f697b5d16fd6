"""Why the agent made a move. The reason is the recorded one, and the model's options are worked out anew."""

from itertools import takewhile

from pydantic import BaseModel, Field

from ..talk.events import OwnerSpoke, PartnerSpoke, Reason
from ..talk.state import fold, is_handshake
from .board import against_limit
from .refusals import NotFound
from .service import Service


class Choice(BaseModel):
    move: str
    probability: float
    returns: list[float] = Field(description="The critic's 10%, 50% and 90% quantiles, in points.")


class Explanation(BaseModel):
    reason: str
    options: list[Choice] = []


def explain(service: Service, id: str, turn: int) -> Explanation:
    talk = service.restore(record := service.store.find("id", id))
    if not 0 <= turn < len(talk.turns) or isinstance(said := talk.state.spoken[turn], PartnerSpoke):
        raise NotFound("The agent has no such turn.")
    if isinstance(said, OwnerSpoke):
        return Explanation(reason="The owner said this.")
    reason = said.reason.sentence
    if is_handshake(said.turn) and said.reason in (Reason.CHOSEN, Reason.AGREED):
        reason += (
            " It would accept, but those words cannot close a deal, so it spelled the terms out and asked."
        )
    if said.turn.offer is not None:
        then = fold(talk.state.start, takewhile(lambda event: event is not said, talk.state.events))
        worth = against_limit(then)(said.turn.offer)
        reason += f" The offer was {worth}."
    if record.contents["script"] or not (choice := talk.choice_at(turn)):
        return Explanation(reason=reason)
    from ..agents.explain import top_moves  # it needs torch, which replies do without

    options = top_moves(service.roster.model(record.checksum), choice, talk.brief)
    return Explanation(reason=reason, options=[Choice(**option._asdict()) for option in options])
