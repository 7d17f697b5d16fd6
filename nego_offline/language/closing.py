"""The closing grammar: the only words that can make a deal, or take one back.

The grammar is strict on purpose. A message matches only if every word does, so anything extra, such as a
condition, a quotation or a complaint, stops it from matching. No reader can override that.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from .phrases import MAX_MESSAGE, MOST_TOKENS, expand

NUMBER = r"-?[0-9]+(?:[.,][0-9]+)*"
MOST_AROUND = 40  # tokens before an offer's terms, and after them
MOST_CUTS = 8  # start and end positions tried for the terms, which may contain words such as "yes"
_TOKEN = re.compile(rf"{NUMBER}|[^\W\d_]+|\n|\S")
_PHRASES = {  # apostrophes are dropped first, so "i'll" is "ill"
    "clear": "deal, done deal, its/thats a deal, it/that is a deal, we do? have/got a deal, "
    "youve/weve got yourself? a deal, you have/got yourself? a deal, i/we? accept, accepted, "
    "i/we accept it/that/this, i/we accept your/the/that/this offer/proposal, offer accepted, "
    "i/we accept your/the/those/these terms, thats/all? agreed, i/we agree, i/we agree to that/this/it, "
    "i/we agree to the/these/those/your terms, ill/well take/buy it, i/we will take it",
    "plain": "yes, yess, yesss, yeah, yep, yup, yea, y, yes/yeah please/pls, yes it is, i said yes, i/we do, "
    "confirm, confirmed, i/we confirm, i/we confirm it/that/this, i/we confirm the deal, approved, agree, "
    "correct, thats/its correct/right, that/it is correct/right, thats it, thats what i/we mean/meant, "
    "exactly, indeed, absolutely, definitely, certainly, of course, please? go ahead, please? proceed, "
    "lets do it/that/this, go on then, go for it, im/were in, sold, ya, you bet, happy to",
    "weak": "ok, okk, okay, o . k, kk, sure, sure thing, fine, alright, all right, great, good, perfect, "
    "cool, lovely, excellent, wonderful, brilliant, awesome, done, fair enough, very well, no problem, "
    "good/great/fine/excellent deal, that? sounds/looks good/great/fine/fair/perfect/right, you got it, "
    "that? sounds/looks good/great/fine/fair to me/us, thats fine/great/perfect/good/acceptable, "
    "that is fine/great/perfect/good/acceptable, that/it works, that/it? works for me/us, "
    "thats? fine by/with me/us, im/were? happy with that/it/this, \U0001f44d, \U0001f91d, \U0001f44c, \u2705",
    # "It's fine" may be a polite no, so it says yes only beside a yes.
    "courtesy": "hi/hello/hey there?, good morning/afternoon/evening, dear? sir/sirs/madam, mate, then, "
    "thanks, thx, ty, cheers, thank you, many thanks, thanks a lot, thanks very/so much, much appreciated, "
    "thank you very/so much, kind/best? regards, yours? sincerely/faithfully, thats/its ok/okay, "
    "its fine, with? no other terms, a plain yes will do, a? pleasure doing business, "
    ": ), : - ), \u2764, \U0001f642, \U0001f60a, \U0001f64f",
    "farewell": "bye, goodbye, good bye, bye bye, see you soon/then?, take care, talk soon, "
    "have a good/great/nice day/one/evening/weekend, thanks for your time, thank you for your time",
    # Words that go only with an offer's terms
    "lead": "would/will/can/could you take/accept/do/pay, how/what about, what if, can/could we do/say, "
    "i/we can/could/will/would do/offer/pay/accept, ill/id do/offer/pay/accept, ill/id give you, "
    "i/we can/could/will give you, i/we can/could go up/down? to, i/we can/could come up/down to, "
    "i/we offer/propose, id like to offer, my/our offer/price/best is, lets say/do, make it/that, for you, "
    "i/we can/could let it go for, i/we can/could let you have it for, i/we can/could sell/do it for, "
    "you can have it for, its yours for, the? best i/we can do is, i mean/meant, sorry i meant, "
    "deal/agreed at/on/for, ill/well take it for/at, do we have a deal at",
    "tail": "works, is fine/ok/good, it is",
    "final": "final, my/our? final/last offer is?, this/that is my/our final offer, "
    "thats my/our final offer, is my/our final offer, take it or leave it",
    "asks": "do we have a deal",
    "checks": "to confirm",  # "to confirm, 200?" asks about the price, unless it asks for a deal too
    "please": "please, pls",  # no yes goes with it: "please accept" pleads for the writer's own offer
    # Words that take a yes back, and those that may go with them
    "cancel": "cancel, cancel it/that/this, cancel the/my/our deal/order/offer, i/we want to cancel, "
    "i/ive/we/weve changed my/our mind, i/we have changed my/our mind, changed my mind, i/we withdraw, "
    "i/we withdraw/retract/rescind my/our offer/acceptance, i take it/that back, the? deal is off, "
    "the? deals off",
    "leave": "no deal, im/were out/leaving, im done, i am out/done/leaving, not interested, "
    "im/were not interested, i am not interested, no longer interested",
    "sorry": "sorry, im sorry, actually, but, and, this time",
    "!": "!",
}
_KINDS = {tuple(each.split()): kind for kind, own in _PHRASES.items() for each in expand(own) if each}
_KINDS |= {(mark,): "pause" for mark in ",.;:-\u2013\u2014"} | {("?",): "?", (".",) * 3: "?"}
_KINDS["sorry", ",", "i", "meant"] = "lead"
# Apostrophes, and an emoji's style and tone.
_UNSEEN = re.compile(r"(?<=\w)['`\u2019](?=\w)|[\ufe0f\U0001f3fb-\U0001f3ff]")
_LEADS = [f" {' '.join(phrase)} " for phrase, kind in _KINDS.items() if kind == "lead"]
_LONGEST = max(map(len, _KINDS))
_POLITE = {"courtesy", "pause", "!"}
_YESES = {"clear", "plain", "weak"}
_OFFERING = _POLITE | _YESES | {"lead", "tail", "final", "asks", "please", "?"}
_BACKING_OUT = {"cancel", "leave"}
_WITHDRAWING = _POLITE | _BACKING_OUT | {"farewell", "sorry", "please"}


class Yes(IntEnum):
    """How explicit a yes is, from clear to weak. A conversation accepts those up to some level."""

    NONE = 0
    CLEAR = 1  # "deal", "I accept"
    PLAIN = 2  # "yes", which needs a request for a deal
    WEAK = 3  # "ok", "great", which need a request for a deal and nothing else


@dataclass(frozen=True)
class Plain:
    """A message that fully matches the grammar: the kinds of its phrases, and any offer that it states."""

    kinds: frozenset[str]
    offer: Any = None

    @property
    def yes(self) -> Yes:
        """The level of yes, if that is all it says. "Ok, bye" may be a no, so a goodbye needs a clear yes."""
        if not self.is_polite:
            return Yes.NONE
        if "clear" in self.kinds:
            return Yes.CLEAR
        if "farewell" in self.kinds:
            return Yes.NONE
        return Yes.PLAIN if "plain" in self.kinds else Yes.WEAK if "weak" in self.kinds else Yes.NONE

    @property
    def is_polite(self) -> bool:
        """Whether it has only yeses, thanks, greetings and goodbyes."""
        return self.offer is None and self.kinds <= _POLITE | _YESES | {"farewell"}

    @property
    def has_yes(self) -> bool:
        return bool(self.kinds & _YESES)

    @property
    def is_final(self) -> bool:
        return "final" in self.kinds

    @property
    def may_echo(self) -> bool:
        """Whether the message may just repeat the terms in disbelief, as in "200?!"."""
        if self.kinds & {"lead", "asks"}:
            return False
        return "?" in self.kinds or ("!" in self.kinds and not self.kinds & {"clear", "tail", "final"})

    @property
    def withdraws(self) -> bool:
        """Whether it takes a yes back, or leaves."""
        return bool(self.kinds & _BACKING_OUT) and self.kinds <= _WITHDRAWING

    @property
    def leaves(self) -> bool:
        return self.withdraws and "leave" in self.kinds


def spaced(text: str) -> str:
    """The text in lower case, with one space between tokens, no apostrophes, and a comma for a line's end."""
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(_TOKEN.findall(text.strip())).replace("\n", ",")


def has_lead(text: str) -> bool:
    """Whether a text has the words that lead into an offer, such as "I can do", anywhere."""
    words = f" {spaced(text)} "
    return any(lead in words for lead in _LEADS)


def parse(text: str, stated_offer: Callable[[str], Any]) -> Plain | None:
    """What a message says, or None if any of it lies outside the grammar.

    `stated_offer` is the game's part: it gives the offer that a run of `spaced` words states, or None.
    """
    if len(text) > MAX_MESSAGE or not 0 < len(tokens := spaced(text).split()) <= MOST_TOKENS:
        return None
    heads, tails = _runs(tokens, forwards=True), _runs(tokens, forwards=False)
    if len(tokens) in heads:
        return Plain(heads[len(tokens)])
    for start, before in sorted(heads.items())[-MOST_CUTS:]:
        for length, after in sorted(tails.items())[-MOST_CUTS:]:
            kinds, terms = before | after, tokens[start : max(len(tokens) - length, 0)]
            kinds -= {"checks"} if "asks" in kinds else set()
            pleads = "please" in kinds and kinds & _YESES
            scoffs = {"?", "!"} <= kinds and "lead" not in kinds
            fits = (
                kinds <= _OFFERING and not (pleads or scoffs) and "lead" not in after and "tail" not in before
            )
            if terms and fits and (offer := stated_offer(" ".join(terms))) is not None:
                return Plain(kinds, offer)
    return None


def _runs(tokens: list[str], forwards: bool) -> dict[int, frozenset[str]]:
    """Return each length at which one end of a message is made of whole phrases, with their kinds."""
    runs = {0: frozenset[str]()}
    for length in range(1, min(len(tokens), MOST_AROUND) + 1):
        for size in range(min(length, _LONGEST), 0, -1):
            start = length - size if forwards else len(tokens) - length
            if length - size in runs and (kind := _KINDS.get(tuple(tokens[start : start + size]))):
                runs[length] = runs[length - size] | {kind}
                break
    return runs
