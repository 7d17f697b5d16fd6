"""Works out whom each bundle of items is for."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from ....language.phrases import Word
from .bundles import Mention, find_bundles

SPEAKER, LISTENER = 0, 1
_CLAUSE_BREAKS = {"STOP", "QUESTION", "BUT", "IF", "BECAUSE"}
_PREDICATE_BREAKS = {*_CLAUSE_BREAKS, "COMMA", "AND", "I"}
_PRONOUNS = {"I": SPEAKER, "ME": SPEAKER, "YOU": LISTENER}
_POSSESSIVES = {"MINE": SPEAKER, "YOURS": LISTENER}
_RECEIVING = {"TAKE", "GET", "WANT"}
_VALUE_TALK = {"WORTH", "WORTHLESS"}


class Basis(Enum):
    STATED = auto()  # "i take the hats"
    BARE = auto()  # "how about the hats?": only the dialogue can tell whose
    IMPLIED = auto()  # "hats are worthless", "i can't give you the ball": no offer by itself


class Claim(NamedTuple):
    """A run of items that a message gives to one side."""

    mentions: list[Mention]
    owner: int
    basis: Basis = Basis.STATED


def find_owned_runs(words: list[Word], topic: str = "") -> list[list[Mention]]:
    """The bundles, cut so that each has one owner."""
    tags = [word.tag for word in words]
    return [part for bundle in find_bundles(words, topic) for part in _split_off_subject(bundle, tags)]


def find_claims(words: list[Word], bundles: list[list[Mention]] | None = None) -> list[Claim]:
    """The message's claims, in order. Items that it merely talks about make none."""
    tags, bundles = [word.tag for word in words], find_owned_runs(words) if bundles is None else bundles
    claims: list[Claim] = []
    previous: Claim | None = None
    read_to, subject = 0, None
    for index, bundle in enumerate(bundles):
        before = tags[read_to : bundle[0].first]
        after = tags[bundle[-1].last + 1 : bundles[index + 1][0].first if index + 1 < len(bundles) else None]
        read_to = bundle[-1].last + 1 + len(_possessive(after))
        if index and "OR" in before[-2:] and len(before) <= 3:
            continue  # of alternatives, the first is the offer
        lead = _read_lead(before, subject)
        previous, subject = _claim(bundle, before, lead, after, previous), lead.subject
        if previous:
            claims.append(previous)
    return _without_vagueness(claims) if any(m.vague for c in claims for m in c.mentions) else claims


def _without_vagueness(claims: list[Claim]) -> list[Claim]:
    """Treat "i need water" as a wish, unless the other side gets something too: "... and you get food"."""

    def is_wish(claim: Claim) -> bool:
        return claim.basis is not Basis.IMPLIED and all(mention.vague for mention in claim.mentions)

    served = {claim.owner for claim in claims if is_wish(claim) and claim.basis is Basis.STATED}
    named = any(claim.basis is not Basis.IMPLIED and not is_wish(claim) for claim in claims)
    if len(served) == 2 and not named:
        return claims
    # Next to stated amounts a wish is only their reason, and passing mentions are not claims at all.
    kept = [claim for claim in claims if not (is_wish(claim) and (named or claim.basis is Basis.BARE))]
    return [claim._replace(basis=Basis.IMPLIED) if is_wish(claim) else claim for claim in kept]


@dataclass
class _Lead:
    """What the words before a bundle say about it."""

    subject: int | None = None
    owner: int | None = None
    verb: str = ""
    negated: bool = False


def _read_lead(before: list[str], subject: int | None) -> _Lead:
    # "i give you the hat and take the ball" keeps its subject, but "..., take the ball" is an order.
    lead = _Lead(subject if "AND" in before[:2] else None)
    awaits_object = False
    for tag in before:
        if tag in _CLAUSE_BREAKS:
            lead = _Lead()
        elif tag in ("COMMA", "AND", "SUGGEST", "MEANT"):
            lead.negated = False
        elif tag == "NOT":
            lead.negated = True
        elif tag in _PRONOUNS:
            lead.owner = _PRONOUNS[tag]
            # "i can't let you have ..." stays negated, but "that won't do i need ..." starts afresh.
            lead.negated &= awaits_object
            if not (awaits_object and lead.verb == "GIVE"):
                lead.subject, lead.verb = lead.owner, "LET" if awaits_object else ""
        elif tag in _POSSESSIVES and not lead.verb and (tag == before[-1] or before[-1] in _RECEIVING):
            lead.owner = lead.subject = _POSSESSIVES[tag]
        elif tag in ("GIVE", "THROW"):
            unsaid = LISTENER if tag == "GIVE" else SPEAKER
            lead.owner, lead.verb = unsaid if lead.subject is None else 1 - lead.subject, "GIVE"
        elif tag == "GIMME":
            lead.owner = lead.subject = SPEAKER
        elif tag in _RECEIVING:
            unsaid = LISTENER if tag == "TAKE" else SPEAKER
            lead.owner, lead.verb = unsaid if lead.subject is None else lead.subject, tag
        awaits_object = tag in ("GIVE", "LET", "THROW")
    return lead


def _claim(
    bundle: list[Mention], before: list[str], lead: _Lead, after: list[str], previous: Claim | None
) -> Claim | None:
    clause = list(takewhile(lambda tag: tag not in _CLAUSE_BREAKS, reversed(before)))  # nearest word first
    predicate = _predicate(after)
    governed = bool(clause) and clause[0] in {*_RECEIVING, "GIVE", "GIMME", "ME", "YOU"}

    if "PROBE" in clause:
        return None
    # "everything but the ball"; "the hats for the ball"
    contrasts = [tag for tag in before if tag not in ("COMMA", "ONLY")] in (["EXCEPT"], ["FOR"], ["IF"])
    if previous and (contrasts or (before == ["BUT"] and previous.mentions[-1].is_remainder)):
        return Claim(bundle, 1 - previous.owner, previous.basis)
    if not governed and _VALUE_TALK & {*predicate, *clause[:3]}:
        if {"YOURS", "YOU", "WH"} & {*predicate, *clause}:
            return None
        worthless = {"WORTHLESS", "NOT", "NO"} & {*predicate, *clause}
        return Claim(bundle, LISTENER if worthless else SPEAKER, Basis.IMPLIED)
    if not governed and predicate[:2] == ["FILLER", "NUMBER"]:  # "the hats are 3"
        return None
    if "WITHOUT" in clause[:1]:
        return Claim(bundle, SPEAKER, Basis.IMPLIED)
    if lead.negated:
        # "i don't want it" and "you can't have it" hand an item over. "i can't take it" only says no.
        if lead.owner is None or (lead.owner == SPEAKER and lead.verb != "WANT"):
            return None
        return Claim(bundle, 1 - lead.owner, Basis.IMPLIED)
    if possessive := _possessive(after):
        return Claim(bundle, _POSSESSIVES[possessive[-1]])
    if "SHARE" in clause[:2]:
        halves = [mention._replace(amount="half", amends=True) for mention in bundle if mention.item]
        return Claim(halves, SPEAKER) if halves else None
    if predicate[:1] in (["ME"], ["YOU"]) and len(predicate) == 1 and lead.owner is None:
        return Claim(bundle, _PRONOUNS[predicate[0]])
    if lead.owner is not None and (lead.verb or "UNKNOWN" not in clause[:3] or len(clause) < 4):
        return Claim(bundle, lead.owner)
    if previous and "STOP" not in before and len(before) <= 3 and not predicate:
        return Claim(bundle, previous.owner, previous.basis)
    chatter = (clause[:3] + predicate).count("UNKNOWN")
    tolerated = 1 if len(bundle) > 1 or not isinstance(bundle[0].amount, str) else 0
    return Claim(bundle, SPEAKER, Basis.BARE) if chatter <= tolerated else None


def _predicate(after: list[str]) -> list[str]:
    """The words after a bundle that are still about it."""
    words = list(takewhile(lambda tag: tag not in _PREDICATE_BREAKS, after[:7]))
    return list(takewhile(lambda tag: tag != "YOU", words)) if len(words) > 1 else words


def _possessive(after: list[str]) -> list[str]:
    """The words of "... for me" or "... are all yours", if they follow."""
    for at, tag in enumerate(after[:4]):
        if tag in _POSSESSIVES:
            return after[: at + 1]
        if tag not in ("FILLER", "ALL", "UNKNOWN", "ONLY"):
            break
    return []


def _split_off_subject(bundle: list[Mention], tags: list[str]) -> list[list[Mention]]:
    """Split a bundle whose end starts a new clause, as in "i take the hats, the balls are yours"."""
    if len(bundle) == 1:
        return [bundle]
    start, end = bundle[0].first, bundle[-1].last + 1
    after, owner = tags[end : end + 7], _read_lead(tags[max(start - 8, 0) : start], None).owner
    possessive, value_talk = _possessive(after), _VALUE_TALK & set(_predicate(after))
    has_verb = after[:1] == ["FILLER"] and "COMMA" in tags[bundle[-1].first - 1 : bundle[-1].first]
    changes_owner = _POSSESSIVES[possessive[-1]] != owner if possessive else value_talk or has_verb
    if not changes_owner or not (owner is not None or bundle[-1].is_remainder):
        return [bundle]
    commas = [at for at in range(1, len(bundle)) if "COMMA" in tags[bundle[at - 1].last : bundle[at].first]]
    cut = commas[-1] if commas and not bundle[-1].is_remainder else len(bundle) - 1
    return [bundle[:cut], bundle[cut:]]
