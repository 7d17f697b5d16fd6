"""What the speaker needs to know of a contract: on which terms an offer moves, and on which it does not."""

from pathlib import Path

from ....language.phrases import listed
from ....language.reader import LearnedReader
from ....language.speaker import Voice
from ....language.wordings import built_in
from ..outline import Package, Term, TermsContext
from .analysis import ContractAnalysis

MOST_NAMED = 3  # terms in each half of a trade
_QUESTIONS = "not_understood", "confirm_offer", "condition_offer"


def _trade(speaker: int, package: Package, context: TermsContext) -> tuple[list[Term], list[Term]]:
    """Return the terms on which an offer moved towards the other side's, and those on which it moved away."""
    own, theirs = context.offers[speaker] or {}, context.offers[1 - speaker] or {}

    def distance(term: Term, offer: Package) -> float:
        value, wanted = offer[term.name], theirs[term.name]
        return abs(value - wanted) if term.step else value != wanted

    named = [term for term in context.outline.terms if term.name in theirs and term.name in package]
    gave = [term for term in named if term.name in own and distance(term, package) < distance(term, own)]
    took = [term for term in named if term.name in own and distance(term, package) > distance(term, own)]
    return gave, took


def _slots(speaker: int, package: Package | None, context: TermsContext) -> dict[str, str]:
    unsettled = [term for term in context.outline.terms if term.name in context.notes.unsettled]
    slots = {
        "possible": " ".join(term.in_a_sentence for term in unsettled),
        "terms": listed(
            (f"the {term.label}" for term in unsettled or context.outline.terms), "or" if unsettled else "and"
        ),
        "title": context.title,
        "about": f" about \u201c{context.title}\u201d" * bool(context.title),
    }
    package = package or {}
    gave, took = (part[:MOST_NAMED] for part in _trade(speaker, package, context))
    theirs = context.offers[1 - speaker] or {}
    apart = [
        term
        for term in context.outline.terms
        if term not in gave and package.get(term.name) != theirs.get(term.name)
    ]
    slots |= {
        name: listed(f"the {t.label}" for t in part) for name, part in (("moved", gave), ("firmer", took))
    }
    for name, part in (("gave", gave), ("asks", (took or apart)[:MOST_NAMED] if package else [])):
        slots[name] = listed(f"{t.show(package[t.name])} on {t.label}" for t in part if t.name in package)
    whole = context.outline.describe(package)
    return slots | {"package": whole[:1].upper() + whole[1:]}


def _concedes(speaker: int, package: Package, context: TermsContext) -> bool:
    gave, took = _trade(speaker, package, context)
    return bool(gave and not took)


def _finer(occasion: str, speaker: int, package: Package | None, context: TermsContext) -> str:
    if occasion == "counter" and package and all(_trade(speaker, package, context)):
        return "trade"
    if occasion in _QUESTIONS and (unsettled := context.notes.unsettled):
        return "impossible" if len(unsettled) == 1 else "ambiguous"
    return occasion


VOICE = Voice(
    LearnedReader(ContractAnalysis),
    built_in(Path(__file__).with_name("wordings.toml")),
    _slots,
    ("package",),
    _concedes,
    _finer,
)
