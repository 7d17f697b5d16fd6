"""The conditions that are particular to a sale: an extra, another quantity, instalments, another currency."""

from ....language.clauses import Clause
from ....language.conditions import any_of, only_quotes
from ...bargaining.language.currencies import marks_of
from .amounts import IMPLYING

_PRICE = r"#(new|theirs|own|listing)"
# Any word but those by which people talk of the deal itself.
_THING = (
    r"(?!(\w+ ){0,2}(deal|price|offer|counter|cash|profit|margin|cost|effort|flexib|willing|position|hope"
    r"|goal"
    r"|aim|intent|belief|promise|understanding|thank|gratitude|heart|pleasure|smile))\w+"
)
_TERMS = any_of(
    rf"({_PRICE}|^(ok )?deal|take it|^but) (with|w|plus|\+|and|including) (the|an?|your|my|some|all"
    rf"|new) {_THING}",
    rf"{_PRICE} (w|\+|including|with) (?!me|you|that|this|no|#){_THING}",
    rf"{_PRICE} for (it|the \w+) (and|with|plus) (the|an?|your) {_THING}",
    rf"(^|you |also )(add|include) (in |on )?(the|an?|some|your) {_THING}|(must|should|to|make it) come with",
    r"(trade|swap|exchange|barter) (you |u |ya |it |for |in )*my",
    rf"{_PRICE} (for|on) (both(?! (of us|parties|sides|our))|the (pair|lot|set|two)|(all )?#count(?! (am"
    r"|pm)))",
    rf"{_PRICE} (each|apiece|a piece|per (piece|pair))|(take|buy|want|get) (both|#count) (of them "
    r"|\w+ )?(for|at) #\w+",
    r"^#count \w+s (for|at) #\w+|#small (an?|per|every|each) (week|month)|over #count (weeks|months)",
    r"#\w+ (an? |per |every |each )?(week|month|mo)(ly)? (for #\w+|over|until)|#(count"
    r"|small) (\w+ )?payments",
    r"#\w+ (now|down|today) .*#\w+ (later|next|on|in|after)",
)


def has_terms(clause: Clause, currency: str) -> bool:
    if only_quotes(clause):
        return False
    marks = " ".join([word.text if word.tag == "CURRENCY" else word.item for word in clause.words]).split()
    return not marks_of(currency).issuperset(marks) or bool(_TERMS.search(clause.said))


def names_price(clause: Clause) -> bool:
    """Whether a clause has a price, and not a mere count."""
    counts = () if "OFFER" in clause.tags else ("#one", "#count")
    return any(tag in IMPLYING or (tag[0] == "#" and tag not in counts) for tag in clause.tags)
