"""What the speaker needs to know of a contract: what an offer gives, and what it asks for in return."""

from pathlib import Path

from ...language.phrases import listed
from ...language.speaker import Voice
from ...language.wordings import built_in
from .outline import Package, Term, TermsContext
from .reader import read_message
from .said import said_in

MOST_NAMED = 2  # terms in each half of a trade


def _trade(speaker: int, package: Package, context: TermsContext) -> tuple[list[Term], list[Term]]:
    """The terms on which an offer nears the other side's, and those on which the two still differ."""
    own, theirs = context.offers[speaker] or {}, context.offers[1 - speaker] or {}

    def distance(term: Term, offer: Package) -> float:
        value, wanted = offer[term.name], theirs[term.name]
        return abs(value - wanted) if term.step else value != wanted

    named = [term for term in context.outline.terms if term.name in theirs and term.name in package]
    gave = [
        term
        for term in named
        if (
            distance(term, package) < distance(term, own) if term.name in own else not distance(term, package)
        )
    ]
    asks = [term for term in named if term not in gave and distance(term, package)]
    return gave, sorted(asks, key=lambda term: own.get(term.name) == package[term.name])


def _slots(speaker: int, package: Package | None, context: TermsContext) -> dict[str, str]:
    terms, said = (
        context.outline.terms,
        said_in(context.last.text if context.last else "", context.outline),
    )
    asked_about = [term for term in terms if term.name in (*said.impossible, *said.changes)] or terms
    slots = {
        "possible": " ".join(term.in_a_sentence for term in asked_about),
        "terms": listed((f"the {term.label}" for term in terms if term.name in said.ambiguous), "or"),
    }
    for name, part in zip(("gave", "asks"), _trade(speaker, package or {}, context), strict=True):
        slots[name] = listed(
            f"{term.show((package or {})[term.name])} on {term.label}" for term in part[:MOST_NAMED]
        )
    whole = context.outline.describe(package or {})
    return slots | {"package": whole[:1].upper() + whole[1:]}


def _concedes(speaker: int, package: Package, context: TermsContext) -> bool:
    return bool(_trade(speaker, package, context)[0])


def _finer(occasion: str, speaker: int, package: Package | None, context: TermsContext) -> str:
    if occasion == "concession" and package and _trade(speaker, package, context)[1]:
        return "trade"
    if occasion == "not_understood" and context.last:
        said = said_in(context.last.text, context.outline)
        return "impossible" if said.impossible else "ambiguous" if said.ambiguous else occasion
    return occasion


VOICE = Voice(
    read_message, built_in(Path(__file__).with_name("wordings.toml")), _slots, ("package",), _concedes, _finer
)
