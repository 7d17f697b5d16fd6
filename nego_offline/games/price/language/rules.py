"""The rules' own reading of a message in a sale: an act and a price."""

from ....core.turn import Turn
from ....language.phrases import Word, tags_of
from ...bargaining.language.stance import Stance
from ..game import PriceContext
from .amounts import Use, Uses, find_price

BRIEF_REFUSAL = 10  # words


def read_by_rules(
    speaker: int, text: str, words: list[Word], uses: Uses, stance: Stance, context: PriceContext
) -> Turn:
    if "NEGATIVE" in tags_of(words) or _pays_in_parts(words, context):
        return Turn(speaker, text, "talk", "unclear")
    use, price = find_price(uses, context)
    after_yes = context.last and context.last.act == "accept"
    if after_yes and use < Use.OFFERED and price != context.standing(speaker):
        use = Use.NONE  # after a yes, only a plain offer opens the matter again
    if use < Use.LISTED or (use == Use.LISTED and _is_old_news(price, speaker, context)):
        if stance.agrees and _has_amount(words, context):
            return Turn(speaker, text, "talk", "unclear")  # a yes beside an amount that is no offer
        return _without_price(speaker, text, stance, use == Use.REFUSED, context)
    if price == context.acceptable(speaker) and not stance.final:
        if stance.agrees or (stance.plain and (use == Use.OFFERED or len(words) <= 2)):
            return Turn(speaker, text, "accept", "agree")
        if use < Use.OFFERED or "TOO" in tags_of(words):  # "why 240?"
            return _without_price(speaker, text, stance, False, context)
    act = "final" if stance.final else "propose"
    return Turn(speaker, text, act, context.intent_of(speaker, price), price)


def _pays_in_parts(words: list[Word], context: PriceContext) -> bool:
    """Whether two sums are instalments, as in "3000 down and 2500 next month". Neither is the price."""
    return "INSTALMENT" in tags_of(words) and sum(0.1 < w.number / context.listing < 0.7 for w in words) == 2


def _has_amount(words: list[Word], context: PriceContext) -> bool:
    """Whether a message names an amount that no other word explains: "ok 6", but not "ok, see you at 6"."""
    explained = tags_of(words) & {"UNKNOWN", "UNIT", "HANDOVER", "ARRIVE"}
    least = 0.1 * context.listing if explained else 0
    return any(word.tag == "MONEY" or word.number > least for word in words)


def _is_old_news(price: float, speaker: int, context: PriceContext) -> bool:
    """Whether a quoted price is no offer: the other side's, or a listing that the seller has left."""
    if speaker == context.seller:
        return price == context.listing and context.offers[speaker] is not None
    return price in (context.listing, context.asking)


def _without_price(speaker: int, text: str, stance: Stance, refused: bool, context: PriceContext) -> Turn:
    own = context.position(speaker)
    if own and (stance.final or (stance.firm and not stance.agrees and not stance.leaves)):
        return Turn(speaker, text, "final" if stance.final else "propose", "insist", own)
    if stance.leaves:
        return Turn(speaker, text, "quit", "quit")
    if stance.agrees:
        # After a long message, a yes may answer any part of it, and is no giving in.
        if context.acceptable(speaker) or (context.last and len(context.last.text.split()) <= BRIEF_REFUSAL):
            return context.assent(speaker, text)
        return Turn(speaker, text, "talk", "agree")
    if stance.refuses or refused:
        return Turn(speaker, text, "reject", "refuse")
    return Turn(speaker, text, "talk", stance.small_talk)
