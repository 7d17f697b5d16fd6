"""The built-in games' speaker: it answers the partner, words the move, and checks that it reads back."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ..core.context import Context
from ..core.language import Reader, Templates, Wordings
from ..core.turn import AGREE, CLARIFY, CONFIRM, FOREIGN, PERSON, Move, Turn
from .dialogue import read_text
from .questions import answers_to
from .wordings import filled

NO_MOVES = PERSON, FOREIGN  # intents that get a note, and no move
MIN_USES = 2  # a wording that only one person used may be rude, personal or misread
MAX_PER_KEY = 60
RETRIEVED = 6  # mined wordings drawn for a move
_CONCEDING = re.compile(r"\b(down|up|come|meet|go|settle|okay|ok|fine|then|instead)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Voice:
    """What a game gives the speaker.

    Attributes:
        reader: Reads each wording back.
        built_in: Gives the game's own wordings.
        slots: The values of a wording's slots, given an offer of the speaker's or None, and the context.
        terms: The slots that together spell an offer out.
        concedes: Whether a speaker's offer gives ground, given the speaker, the offer and the context.
        finer: Replaces a common occasion with a game's own, given it, the speaker, offer and context.
    """

    reader: Reader
    built_in: Callable[[], Wordings]
    slots: Callable[[int, Any, Any], dict[str, str]]
    terms: tuple[str, ...]
    concedes: Callable[[int, Any, Any], bool]
    finer: Callable[[str, int, Any, Any], str] = lambda occasion, speaker, offer, context: occasion


@dataclass(frozen=True)
class TemplateSpeaker:
    """A speaker that picks the least recently used wording that reads as the move, preferring the owner's."""

    voice: Voice
    templates: Templates
    owners: Wordings = field(default_factory=dict)

    def __call__(self, speaker: int, move: Move, context: Context, rng: np.random.Generator) -> str:
        occasion, offer = self._occasion(speaker, move, context)
        occasion = self.voice.finer(occasion, speaker, offer, context)
        mined = (
            []
            if move == CLARIFY or context.handshake
            else retrieve(self.templates, _key(speaker, move, context), rng)
        )
        mined = [each for each in mined if _fits(each, occasion)]
        # The player draws from the same stream, and its moves must not depend on how many wordings there are.
        rng = np.random.Generator(rng.bit_generator.jumped())  # type: ignore[attr-defined]
        slots, role = self.voice.slots(speaker, offer, context), context.role(speaker)

        def ranked(wordings: Wordings, occasion: str, more: Iterable[str] = (), **facts: str) -> list[str]:
            own = wordings.get(f"{role}.{occasion}") or wordings.get(occasion, [])
            return _freshest([filled(each, slots | facts) for each in (*own, *more)], speaker, context, rng)

        def pick(occasion: str, **facts: str) -> str:
            return (
                ranked(self.owners, occasion, **facts) or ranked(self.voice.built_in(), occasion, **facts)
            )[0]

        def worded(lead: str, tail: str) -> tuple[str, str]:
            """The lead and the move's sentence. The lead is left out where the two would not read back."""
            owners, usual = ranked(self.owners, occasion), ranked(self.voice.built_in(), occasion, mined)
            if context.handshake or occasion in NO_MOVES:
                terms = [slots[name] for name in self.voice.terms if context.handshake]
                return lead, next((each for each in owners if _spells_out(each, terms)), usual[0])
            for body, opening in product([*owners, *usual], dict.fromkeys([lead, ""])):
                if self._reads_back(f"{opening} {body} {tail}".strip(), speaker, move, context):
                    return opening, body
                if body in owners and not opening:
                    warnings.warn(
                        f"The wording {body!r} does not read as its move, and is left out.", stacklevel=1
                    )
            return "", ranked(self.voice.built_in(), occasion)[0]  # people will still understand it

        notes, goes_on = context.notes, move.act not in ("accept", "quit") and occasion not in NO_MOVES
        heard = context.last if context.last and context.last.speaker != speaker else None
        answers = [pick(name, **facts) for name, facts in answers_to(context) if goes_on]
        greets = goes_on and not notes.is_mail and all(turn.speaker != speaker for turn in context.recent)
        if context.handshake:
            greets, (lead, tail) = False, _around_handshake(speaker, offer, context)
        else:
            reaction = "greeting" if greets else self._reaction(heard, bool(answers), context)
            lead, tail = reaction * goes_on, context.warning * goes_on
        # Facts and the partner's name for a package are not read back, since they may hold any number.
        if notes.package and goes_on and move != CLARIFY:
            answers, lead = [*answers, pick("preferred", option=notes.package)], lead * greets
        lead, body = worded(lead and pick(lead), tail := tail and pick(tail))
        text = " ".join(filter(None, [*([lead, *answers] if greets else [*answers, lead]), body, tail]))
        return pick("mail", message=text) if notes.is_mail else text

    def _occasion(self, speaker: int, move: Move, context: Context) -> tuple[str, Any]:
        """The kind of wording that a move takes, and the offer that it names, from the speaker's side."""
        asking = "condition" if context.last and context.last.condition else "confirm"
        if context.handshake:
            return f"{asking}_yes", move.offer
        if move == CLARIFY:
            if not (context.last and context.last.in_doubt):
                return "not_understood", None
            if context.last.offer is None:
                return "confirm_goodbye", None
            return f"{asking}_offer", context.offered_to(speaker)
        if move.act == "accept":  # it spells the deal out, so that the other side sees how it was read
            return "accept", context.acceptable(speaker)
        if move.act == "talk" and context.last and context.last.intent in NO_MOVES:
            return context.last.intent, None
        if move.act == "talk":
            return ("ask" if context.offers[1 - speaker] is None else "ask_for_more"), None
        if move.act != "propose":
            return move.act, move.offer
        if move.offer == context.offers[speaker]:
            return "hold", move.offer
        if self.voice.concedes(speaker, move.offer, context):
            return "concession", move.offer
        return ("opening" if context.proposer is None else "counter"), move.offer

    def _reaction(self, heard: Turn | None, answered: bool, context: Context) -> str:
        """Return the occasion for a short reaction to the partner's turn, or "" if none is needed."""
        if heard is None or heard.in_doubt:
            return ""
        if heard.intent == "refuse" and [turn.intent for turn in context.recent[-2:-1]] == [CONFIRM]:
            return "refuse" if context.recent[-3].condition else "misheard"
        if heard.offer is None:
            silent = answered or context.notes.questions
            return heard.intent if heard.intent in ("inform", "thank", "refuse") and not silent else ""
        own = [t for t in context.recent[:-1] if t.speaker == heard.speaker and t.offer and not t.in_doubt]
        if own and own[-1].offer == heard.offer:
            return "unmoved"
        moved = own and self.voice.concedes(heard.speaker, heard.offer, context.after(own[-1]))
        return "moved" if moved else "heard"

    def _reads_back(self, text: str, speaker: int, move: Move, context: Context) -> bool:
        turn = read_text(self.voice.reader, speaker, text, context).turn
        meant = [Move("talk") if move == CLARIFY else move]
        meant += [Move("accept")] * (move.offer is not None and move.offer == context.acceptable(speaker))
        return not (turn.in_doubt or turn.condition) and turn.move in meant


def _around_handshake(speaker: int, offer: Any, context: Context) -> tuple[str, str]:
    """The occasions of what goes before and after a handshake that might puzzle the partner."""
    heard, earlier = context.last, context.recent[-2:-1]
    theirs = heard.offer if heard and heard.speaker != speaker and not heard.in_doubt else None
    if theirs is not None and context.mirror(theirs) != offer:
        return "generous", ""
    return "", "plain_yes" * any((turn.intent, turn.offer) == (AGREE, offer) for turn in earlier)


def _spells_out(wording: str, terms: list[str]) -> bool:
    if not (whole := all(each in wording for each in terms)):
        warnings.warn(f"The wording {wording!r} does not spell the deal out, and is left out.", stacklevel=1)
    return whole


def _key(speaker: int, move: Move, context: Context) -> str:
    return "/".join(filter(None, [context.role(speaker), move.act, context.intent_of_move(speaker, move)]))


def _fits(mined: str, occasion: str) -> bool:
    """Whether a mined wording suits this occasion. Only a real concession may sound like one."""
    plain = occasion in ("opening", "counter", "final") and not _CONCEDING.search(mined)
    return plain or occasion == "concession"


def _freshest(texts: list[str], speaker: int, context: Context, rng: np.random.Generator) -> list[str]:
    """Shuffle the texts, and put the most recently used last, ignoring the numbers in them."""
    said = [re.sub(r"[\d,.]*\d", "", turn.text) for turn in context.recent if turn.speaker == speaker]

    def last_use(text: str) -> int:
        bare = re.sub(r"[\d,.]*\d", "", text)
        return max((at for at, earlier in enumerate(said) if bare in earlier), default=-1)

    return sorted((texts[at] for at in rng.permutation(len(texts))), key=last_use)


def commonest(wordings: Iterable[tuple[str, str]]) -> Templates:
    """Count (occasion, template) pairs, and keep the commonest templates of each occasion."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for key, template in wordings:
        uses[key][_tidy(template)] += 1
    return {
        key: {template: count for template, count in counted.most_common(MAX_PER_KEY) if count >= MIN_USES}
        for key, counted in sorted(uses.items())
    }


def retrieve(templates: Templates, key: str, rng: np.random.Generator) -> list[str]:
    """Draw a few of an occasion's templates, the commoner the likelier."""
    uses = templates.get(key, {})
    keys = np.log(list(uses.values())) / 2 + rng.gumbel(size=len(uses))
    wordings = list(uses)
    return [wordings[index] for index in np.argsort(-keys)[:RETRIEVED]]


def _tidy(template: str) -> str:
    """Undo a corpus's tokenising, and its letter case."""
    template = re.sub(r" +([.,!?])", r"\1", " ".join(template.lower().split()))
    template = re.sub(r"\bi\b|(?:^|(?<=[.!?] ))[a-z]", lambda letter: letter[0].upper(), template)
    return template if template[-1] in ".!?" else template + "."
