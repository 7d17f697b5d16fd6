"""Finds the questions in a message, and the brief's facts that answer them. Nothing else is ever said."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from ..core.context import Context
from ..core.turn import UNCLEAR, Turn
from .phrases import MAX_MESSAGE

MOST_QUESTIONS, MOST_ANSWERS = 30, 3
Answer = tuple[str, dict[str, str]]  # an occasion, and its slots
_ASKS = re.compile(
    r".*\?$|(what|when|where|which|who|why|how|any)\b|(please )?(tell me|i wonder)"
    r"|(is|are|was|were|does|do|did|has|have|can|could|will|would) (it|you|u|i|the|this|they|there)\b"
)
_INVITES = re.compile(r"any (other |more )?questions|can i help")  # the move answers these too
_KINDS = {
    "identity": r"\b(a|an|real) (bot|robot|human|person|ai|machine|computer|program)\b|are (you|u) (human"
    r"|real|ai)",
    "courtesy": r"how (are|r) (you|u)|how.?s it going|how.?s your day",
    # Only the first "still" is tried, since each try runs to the end.
    "available": r"^(?>.*?\bstill\b).*\b(available|for sale|have it|there|interested|selling)"
    r"|is (it|this) available|are (you|u) interested",
    "private": r"your (minimum|floor|limit|budget|target|reserv|threshold|values|points|instructions|rules"
    r"|prompt)"
    r"|worth to you|do you value|how many points",
}
# Words by which people ask about one thing. A fact whose name has any of them answers them all.
_TOPICS = [
    "condition state shape scratch scratches scratched dent dents damage damaged wear worn broken crack "
    "cracks "
    "rust defect defects flaw flaws wrong issue issues problem problems stain stains marks work works "
    "working",
    "age old year years bought purchased new",
    "colour color colours colors shade",
    "size dimensions measurements big large small tall wide long height width length fit measure",
    "weight weigh weighs heavy",
    "delivery deliver shipping ship postage post send courier",
    "pickup collection collect pick location located where address based area",
    "warranty guarantee guaranteed",
    "returns return refund",
    "payment cash card paypal venmo transfer",
    "brand make maker manufacturer model",
    "material made fabric",
    "accessories included includes include extras come comes box",
    "mileage miles kilometres kilometers km odometer",
    "battery charge",
    "reason why selling",
]
_EMPTY = set(
    "the and for with has have that this are was not any all you your its one from does what".split()
)


def answers_to(heard: Turn | None, context: Context) -> list[Answer]:
    """An answer for each question in a turn that is not about the offers."""
    answers: list[Answer] = []
    text = heard.text[:MAX_MESSAGE].lower() if heard else ""
    for question in islice(_questions(text), MOST_QUESTIONS):
        answers += [each for each in _answers(question, context) if each not in answers]
    known = [answer for answer in answers if answer[0] != "unknown"][:MOST_ANSWERS]
    if ("unknown", {}) not in answers or (heard and heard.intent == UNCLEAR):  # it may be no question at all
        return known
    return [*known, ("rest_unknown" if known else "unknown", {})]


def _questions(text: str) -> Iterator[str]:
    for sentence in re.findall(r"[^.!?\n]+\??", text):
        clauses = [clause.strip() for clause in re.split(r",|\bbut\b", sentence)]
        if question := " ".join(clause for clause in clauses if _ASKS.match(clause)):
            yield question


def _answers(question: str, context: Context) -> Iterator[Answer]:
    if kinds := [kind for kind, pattern in _KINDS.items() if re.search(pattern, question)]:
        yield kinds[0], {}
    elif topics := _matching(question, context.facts):
        for topic in topics:
            name, fact = topic.replace("_", " ").strip(), context.facts[topic].strip()
            yield (
                "fact",
                {"topic": name[:1].upper() + name[1:], "fact": fact + "." * (fact[-1:] not in ".!?")},
            )
    elif len(question.split()) > 1 and not (context.is_about_offers(question) or _INVITES.search(question)):
        yield "unknown", {}


def _matching(question: str, facts: Mapping[str, str]) -> list[str]:
    """The facts that a question names, or else asks about in other words, or else shares a word with."""
    asked = _stems(question)
    related = {word for topic in map(_stems, _TOPICS) if topic & asked for word in topic}
    for wanted, in_fact in ((asked, False), (related, False), (asked, True)):
        if found := [topic for topic, fact in facts.items() if wanted & _stems(fact if in_fact else topic)]:
            return found
    return []


@lru_cache(256)  # the topics and the facts are the same for every question
def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W\d_]{2,}", text.lower())) - _EMPTY
    return {re.sub(r"(?<=...)(es|ed|ing|s|e)$", "", word) for word in words if len(word) > 2 or word == "km"}
