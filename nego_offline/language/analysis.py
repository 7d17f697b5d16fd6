"""The candidate readings of a message, each with its features. Each game adds the candidates for offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from ..core.context import Context
from ..core.game import Array
from .clauses import Clause
from .encoder import Encoder, unit_length
from .phrases import AMOUNTS, Word
from .pipeline import Vocabulary, parse
from .scorer import Candidates, Chances, Features, hashed

MOVE, CONDITION = "move", "condition"  # two choices of every message
Outcome = tuple[str, Any]  # a move: (act or intent, None), or ("propose", offer)
YES, NO, QUIT, TALK, PERSON, FOREIGN, NONSENSE = (
    (kind, None) for kind in ("accept", "reject", "quit", "talk", "person", "foreign", "nonsense")
)
SILENT = {YES, NO, QUIT, TALK, PERSON, FOREIGN, NONSENSE}
_REACH = 7  # words
_VAGUE = {"FILLER", "UNKNOWN", "ARTICLE", "THE", "A", "AND"}  # tags that tell little
_GREETING = re.compile(r"\W*(hi|hello|hey|welcome)\b", re.IGNORECASE)
_PRESSES = re.compile(r"(?i)[\w ,]*\b(deal|agreed?) ?\?")  # for an answer to the standing offer
_SYMBOL = re.compile(r"\.\.\.|/s\b|\?!")


def offering(offer: Any) -> Outcome:
    return "propose", tuple(offer.items()) if isinstance(offer, Mapping) else offer


def offer_in(outcome: Outcome) -> Any:
    return dict(outcome[1]) if isinstance(outcome[1], tuple) else outcome[1]


def grams(prefix: str, tokens: Sequence[str]) -> list[str]:
    """The tokens, and each pair of neighbours among them."""
    singles = [prefix + token for token in tokens] if prefix else list(tokens)
    return [*singles, *map(" ".join, zip(singles, tokens[1:], strict=False))]


def levels(name: str, number: float, step: float = 0.05) -> list[str]:
    """Encode a number as one feature for each step that it passes, so close numbers share most features."""
    return [f"{name}{'+' if number > 0 else '-'}{n}" for n in range(min(int(abs(number) / step), 20))]


class Analysis(ABC):
    """A message in its context, with its candidate readings.

    Attributes:
        texts: The words' texts, with placeholders such as "#item" for words specific to the scenario.
        tags: The words' tags, with the same placeholders.
        vectors: The words' vectors, if an encoder has read the message.
        shared: The parts that go into every move that makes no new offer.
    """

    game: ClassVar[str]
    sure: ClassVar[float] = 0.7  # the confidence under which a reading is asked about

    def __init__(self, speaker: int, text: str, context: Any, encoder: Encoder | None = None) -> None:
        self.speaker, self.text, self.context = speaker, text, context
        self.message, self.candidates = parse(text, self.vocabulary(context)), Candidates()
        self.words, self.clauses = self.message.words, self.message.clauses
        self.everything = range(len(self.words))
        self.vectors = encoder.vectors(self.message) if encoder else None
        self.encoder = None if self.vectors is None else encoder
        held = self.placeholders()
        self.texts = [held.get(at, word.text) for at, word in enumerate(self.words)]
        self.tags = [held.get(at, word.tag) for at, word in enumerate(self.words)]
        self.answers = _occasion(speaker, context)
        self._wordings: dict[range, Features] = {}
        self.shared: Sequence[int] = ()
        self.whole = [self.game, f"{self.game} answers:{self.answers}", f"answers:{self.answers}"]
        self.whole += [f"over {n} clauses" for n in (3, 6, 12, 24) if len(self.clauses) > n]
        self.whole += _SYMBOL.findall(self.message.text)
        self.add_offers()
        self._add_stances()

    @classmethod
    @abstractmethod
    def vocabulary(cls, context: Any) -> Vocabulary: ...

    @abstractmethod
    def placeholders(self) -> dict[int, str]:
        """Return a placeholder, by position, for each word that is specific to this scenario."""

    @abstractmethod
    def add_offers(self) -> None:
        """Add the candidate offers, and add any features of the whole message to `whole`."""

    def moves(self, chances: Chances) -> dict[Outcome, float]:
        """The chance of each move, for a game in which an offer takes further choices."""
        return chances[MOVE]

    def wanted(self, offer: Any) -> dict[Any, Container[Any]]:
        """Return the outcome of each choice that would make the message this offer, with MOVE first."""
        return {MOVE: {offering(offer)}}

    def alternatives(self, move: Outcome) -> tuple[tuple[str, Any], ...]:
        """All the offers of a move with their names, if it has several."""
        return ()

    def objection(self, offer: Any) -> range | None:
        """Return the words that are certainly a condition if the message settles on this offer, or None."""
        return None

    def is_doubtful(self, move: Outcome) -> bool:
        """Whether a move must be asked about, however likely it is."""
        return False

    def unsettled(self, move: Outcome) -> tuple[Outcome, tuple[str, ...]] | None:
        """If the message names an impossible value, return the move without it and the terms to ask about."""
        return None

    def wishes(self, move: Outcome) -> list[Any]:
        """Return the preferences that the writer states besides the move, as JSON for `Brief.hear`."""
        return []

    def quoted(self, span: range) -> str:
        return " ".join(self.message.body[self.words[span[0]].start : self.words[span[-1]].end].split())

    def meaning(self, span: Iterable[int]) -> Array:
        """The unit vector of some of its words."""
        assert self.vectors is not None
        return unit_length(self.vectors[list(span)].sum(axis=0))

    @cached_property
    def _clause_at(self) -> list[int]:
        """The number of each word's clause. A mark goes with the clause before it."""
        starts = [clause.span.start for clause in self.clauses]
        return (np.searchsorted(starts, range(len(self.words)), "right") - 1).clip(min=0).tolist()

    def clause_of(self, span: range) -> range:
        return self.clauses[self._clause_at[span[0]]].span

    def sentence_of(self, span: range) -> range:
        return self.clauses[self._clause_at[span[0]]].sentence

    def wording(self, span: range) -> Features:
        """The features of a mention: the words on each side of it, and what is said around its clause."""
        if span not in self._wordings:
            clause = self.clauses[number := self._clause_at[span[0]]]
            first = max(span.start - _REACH, clause.sentence.start)
            last = min(span.stop + _REACH, clause.sentence.stop)
            features = [*clause.marks, *self._around[number], self.words[span[0]].tag, self.tags[span[0]]]
            for kind, said in (("word", self.texts), ("tag", self.tags)):
                left = ["^", *" ".join(said[first : span.start]).split()]
                right = [*" ".join(said[span.stop : last]).split(), "$"]
                features += grams("left:", left[-_REACH:]) + grams("right:", right[:_REACH])
                features += [f"{kind}<{' '.join(left[-n:])}" for n in (1, 2, 3)]
                features += [f"{kind}>{' '.join(right[:n])}" for n in (1, 2, 3)]
                features.append(f"{kind}:{left[-1]} _ {right[0]}")
            self._wordings[span] = hashed(features)
        return self._wordings[span]

    @cached_property
    def _around(self) -> list[list[str]]:
        """For each clause, features of the clauses around it, since those may retract it."""
        if len(self.clauses) == 1:
            return [["first", "final"]]
        telling = [
            [self.tags[at] for at in each.span if self.tags[at] not in _VAGUE] + each.marks[:1]
            for each in self.clauses
        ]
        tokens = [" ".join(self.texts[each.span.start : each.span.stop]).split() for each in self.clauses]
        openings, around = [" ".join(each[:3]) for each in tokens], []
        for at in range(len(tokens)):
            features = [f"before:{tag}" for tag in chain(*telling[max(at - 6, 0) : at])]
            features += [f"after:{tag}" for tag in chain(*telling[at + 1 : at + 7])]
            features += [f"before={opening}" for opening in openings[max(at - 2, 0) : at]]
            features += [f"after={opening}" for opening in openings[at + 1 : at + 3]]
            features += grams("last:", tokens[at - 1][-4:]) if at else ["first"]
            features += grams("next:", tokens[at + 1][:5]) if at + 1 < len(tokens) else ["final"]
            around.append(features)
        return around

    @cached_property
    def described(self) -> list[tuple[Clause, Features, Features]]:
        """Each clause with two feature sets: its own words alone, and those plus its context."""
        described = []
        for clause, near in zip(self.clauses, self._around, strict=True):
            tokens = " ".join(self.texts[clause.span.start : clause.span.stop]).split()
            telling = [self.tags[at] for at in clause.span if self.tags[at] != "FILLER"]
            force = "firm" if "DEAL" in telling else "mild" if "YES" in telling else "none"
            shape = [*clause.marks, self.answers, f"alone:{len(self.clauses) == 1}"]
            shape += [f"not:{'NOT' in telling}"]
            shape += [f"unknown:{min(telling.count('UNKNOWN'), 4)}", f"length:{len(tokens).bit_length()}"]
            own = grams("", ["^", *tokens, "$"]) + grams("", ["^", *telling, "$"])
            own += [f"{token[:5]}-" for token in tokens if len(token) > 4]
            said = hashed([*own, f"={' '.join(tokens[:6])}", *clause.marks])
            bearing = hashed([*(f"{force} {each}" for each in shape), *near, *self.whole])
            described.append((clause, said, said + bearing))
        return described

    def _add_stances(self) -> None:
        """Add the candidates: talk, and for each clause a yes, no, quit, call for a person and condition."""
        add, part, everything = self.candidates.add, self.candidates.part, self.everything
        add(MOVE, TALK, part("talk", hashed(self.whole), everything), *self.shared)
        add(CONDITION, None, part("unconditional", hashed(self.whole), everything))
        moves = {"accept": YES, "reject": NO, "quit": QUIT, "person": PERSON}
        moves |= {"again": offering(own)} if (own := self.context.position(self.speaker)) else {}
        for clause, said, features in self.described:
            is_bare = all(self.words[at].tag in AMOUNTS for at in clause.span)  # a number says none of these
            for label, move in () if is_bare else moves.items():
                if move != NO or clause in self.clauses[:4] + self.clauses[-8:]:  # or weak no's would add up
                    add(MOVE, move, part(label, features, clause.span), *self.shared)
            add(CONDITION, clause.span, part(CONDITION, features, clause.span), part(f"{self.game} if", said))
        spelt = [word for word in self.words if word.text[0].isalpha() and word.tag not in AMOUNTS]
        if spelt and (strange := sum(word.tag == "UNKNOWN" for word in spelt) / len(spelt)) > 0.3:
            features = hashed(_letters(spelt[:30], strange))
            add(MOVE, FOREIGN, part("foreign", features, everything), *self.shared)
            add(MOVE, NONSENSE, part("nonsense", features, everything), *self.shared)


def _letters(words: list[Word], strange: float) -> list[str]:
    """Return the features that identify a language: short words and letter trigrams."""
    text = " ".join(["", *(word.text[:12] for word in words), ""])
    runs = [text[at : at + 3] for at in range(len(text) - 2)]
    size = f"{len(words).bit_length()} {text.isascii()}"
    return [*runs, *text.split(), *levels("strange", strange, 0.1), size]


def _occasion(speaker: int, context: Context) -> str:
    """Return the kind of turn that a message answers, such as "offer" or "greeting"."""
    last = context.last
    if last is None or last.speaker == speaker:
        return "nothing"
    if last.offer is not None:
        return "greeting" if _GREETING.match(last.text) and "\n" not in last.text else "offer"
    if context.proposer == last.speaker and _PRESSES.fullmatch(last.text[:40]):
        return "offer"
    return last.intent if last.act == "talk" else last.act
