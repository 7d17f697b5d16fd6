"""Why the agent made a move. It is worked out again when the owner asks, and costs a reply nothing."""

from pydantic import BaseModel, Field

from ..agents.conversation import AGENT
from ..core.turn import UNCLEAR, Turn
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
    if not 0 <= turn < len(talk.turns) or talk.turns[turn].speaker != AGENT:
        raise NotFound("The agent has no such turn.")
    if turn in talk.owners_turns:
        return Explanation(reason="The owner said this.")
    then = talk.deciding(turn)
    if (view := then.decision) is None:
        return Explanation(reason=_rule(talk.turns[turn - 1], talk.turns[turn]))
    among = f"among the {view.allowed[0].sum()} moves that its minimum, its firmness and the rules left"
    if script := record.contents["script"]:
        return Explanation(reason=f"The script {script} chose {among}.")
    from ..agents.explain import top_moves  # it needs torch, which replies do without

    options = []
    for action, probability, returns in top_moves(service.roster.model(record.checksum), view):
        move = then.move_of(action)
        words = move.act if move.offer is None else f"{move.act} {talk.brief.describe(move.offer, 'to ')}"
        options.append(Choice(move=words, probability=probability, returns=returns))
    leaves = options[0].move == "quit" != talk.turns[turn].act
    late = talk.turns[turn].act == "quit" != options[0].move
    note = " It warns once before it leaves." * leaves + " The deadline left no time for an answer." * late
    return Explanation(reason=f"The model chose {among}.{note}", options=options)


def _rule(heard: Turn, said: Turn) -> str:
    if said.act == "quit":
        left = heard.act == "quit"
        return "The partner left." if left else "The deadline came, or its final offer was not taken."
    if said.act == "accept" or said.intent == "pending":
        return "The partner agreed to its offer, or offered as much."
    if heard.in_doubt or heard.intent == UNCLEAR:
        return "The message was unclear or had a condition, so it asked before anyone was bound."
    return "It kept to its position: the message made no move, or its own offer was final or the owner's."
