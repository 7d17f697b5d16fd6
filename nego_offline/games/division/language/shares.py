"""Completes a message's claims into a whole split, from the dialogue so far."""

from collections.abc import Mapping
from typing import NamedTuple

from ....language.phrases import Word, tags_of
from ..game import DivisionContext, Share
from .bundles import Mention
from .claims import LISTENER, SPEAKER, Basis, Claim

FLIP_MARGIN = 1  # items


class ImpossibleShare(Exception):
    """The error for a message that asks for what is not on the table."""


class Cues(NamedTuple):
    """The words that bear on how a message's items are completed into a split."""

    assents: bool  # there is a yes in it
    asks: bool
    adds: bool  # "and the ball too": its items amend the offer on the table
    limits: bool  # "just the ball": they do not
    recalls: bool  # "your first offer"


def find_cues(words: list[Word], marks: Mapping[int, list[str]]) -> Cues:
    """Find a message's `Cues`. `marks` maps each word's start offset to the marks of its clause."""
    tags, asks = [word.tag for word in words], any("asks" in each for each in marks.values())
    answer = tags[len(tags) - tags[::-1].index("BUT") :] if "BUT" in tags else tags  # "not great, but fine"
    refuses = bool({"REFUSE", "LEAVE", "NO", "NOT"} & set(answer))
    yes = any(word.tag in ("YES", "DEAL") and "asks" not in marks.get(word.start, ()) for word in words)
    adds = bool({"ALSO", "THROW"} & set(tags)) or tags_of(words[:1]) == {"AND"}
    return Cues(yes and not refuses, asks, adds, "ONLY" in tags, "EARLIER" in tags and not (asks or refuses))


def find_share(claims: list[Claim], cues: Cues, speaker: int, context: DivisionContext) -> Share | None:
    """What the speaker would keep by the usual reading, or None where the claims make no offer."""
    stated, bare, implied = ([claim for claim in claims if claim.basis is basis] for basis in Basis)

    def reading(flip_bare: bool) -> Share:
        owned = [claim._replace(owner=claim.owner ^ flip_bare) for claim in bare]
        return _complete(owned + stated, implied, cues, speaker, context)

    if stated:
        # "how about the books? i keep the ball": what is left bare goes to the side not yet served.
        return reading(flip_bare=all(claim.owner == SPEAKER for claim in stated))
    if not bare:
        opening = context.openings[1 - speaker]
        return context.mirror(opening) if cues.recalls and opening else None
    if any(mention.amount == 0 or mention.is_remainder for claim in bare for mention in claim.mentions):
        return reading(flip_bare=False)  # a whole share, spelt out
    positions = [share for share in (context.offers[speaker], context.offered_to(speaker)) if share]

    def distance(share: Share) -> int:
        return sum(abs(share[item] - position[item]) for position in positions for item in share)

    # People name their own share, unless that would swap the sides' positions.
    own, flipped = reading(flip_bare=False), reading(flip_bare=True)
    return flipped if distance(own) - distance(flipped) > FLIP_MARGIN else own


def _complete(
    claims: list[Claim], implied: list[Claim], cues: Cues, speaker: int, context: DivisionContext
) -> Share:
    counts, standing, offered = context.counts, context.standing(speaker), context.offered_to(speaker)
    mentions = [(claim.owner, mention) for claim in claims for mention in claim.mentions]
    owners = {owner for owner, _ in mentions}
    kept = _named_amounts([(owner, m) for owner, m in mentions if not m.is_remainder], counts, standing)
    hinted = {m.item: counts[m.item] * (c.owner == SPEAKER) for c in implied for m in c.mentions if m.item}

    def others_to(owner: int) -> Share:
        return {item: count * (owner == SPEAKER) for item, count in counts.items()} | hinted | kept

    for owner, mention in reversed(mentions):
        if mention.is_remainder:
            only_the_rest = mention.amount == "rest" and not kept and not hinted
            return standing if standing and only_the_rest else others_to(owner)
    if offered and cues.assents and kept.items() <= offered.items():
        return offered  # "fine, i take the hats"

    # "can i have one ball?" haggles over one item. "i want one ball" names a whole share.
    part_of_one = len(kept) == 1 and all(0 < amount < counts[item] for item, amount in kept.items())
    tentative = cues.asks or owners == {LISTENER} or claims[0].basis is Basis.BARE
    amends = cues.adds or any(m.extra for _, m in mentions) or all(m.amends for _, m in mentions)
    if standing and (amends or (part_of_one and tentative)) and not cues.limits:
        return standing | kept
    if owners == {SPEAKER, LISTENER}:
        return standing | hinted | kept if standing else others_to(LISTENER)
    return others_to(1 - owners.pop())


def portion(amount: str, count: int) -> int:
    return min({"most": count // 2 + 1, "half": (count + 1) // 2, "one": 1}.get(amount, count), count)


def _named_amounts(
    mentions: list[tuple[int, Mention]], counts: Mapping[str, int], standing: Share | None
) -> Share:
    """What the speaker keeps of each item that is named. A number outranks "the hats"."""
    kept: Share = {}
    numbered: set[str] = set()
    for owner, mention in mentions:
        for item in [mention.item] if mention.item else counts:
            count = counts[item]
            held = 0 if standing is None else standing[item] if owner == SPEAKER else count - standing[item]
            if not isinstance(mention.amount, str):
                if mention.amount > count and mention.item:
                    raise ImpossibleShare
                numbered.add(item)
                amount = int(min(mention.amount + held * mention.extra, count))
            elif item in numbered or (mention.amount == "rest" and item in kept):
                continue
            else:
                amount = (held or count) if mention.amount == "rest" else portion(mention.amount, count)
            kept[item] = amount if owner == SPEAKER else count - amount
    return kept
