"""The features that tie the words of a message to one of a contract's terms or options."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product, takewhile
from typing import Any

import numpy as np

from ....core.game import Array
from ....language.analysis import Analysis, levels
from ....language.clauses import MARKS, Clause
from ....language.encoder import unit_length
from ....language.phrases import stem
from ..outline import Term

_REACH = 9  # words
MOST_OPTIONS = 8  # of a term, for each to be looked for in other words
_PLAIN_TAGS = {"FILLER", "ARTICLE", "AND", "MY", "YOUR", *MARKS}


class Links:
    """A message's cues to the terms. `values` are the places of its quantities and options."""

    def __init__(self, analysis: Analysis, values: set[int]) -> None:
        self._analysis, self._values, self._terms = analysis, values, analysis.context.outline.terms
        self._cues: dict[int, dict[str, str]] = defaultdict(dict)  # by place: how closely it names each term
        self._sentences: set[tuple[range, str]] = set()  # with each term that they name
        for span, name in analysis.message.names:
            for at in span if name.value is None else ():
                self._cues[at].setdefault(name.term, name.kind)
                self._sentences.add((analysis.sentence_of(range(at, at + 1)), name.term))

    def names(self, term: Term) -> str:
        """How closely the message names a term."""
        return min((own.get(term.name, "~") for own in self._cues.values()), default="~")

    def of_mention(self, span: range, term: Term) -> list[str]:
        """How the words on each side of a mention point to a term, or to another."""
        analysis, features = self._analysis, []
        sentence = analysis.sentence_of(span)
        left = range(span.start - 1, max(span.start - _REACH, sentence.start) - 1, -1)
        sides = {"left": left, "right": range(span.stop, min(span.stop + _REACH, sentence.stop))}
        own_words, stretch = [stem(word) for word in term.label.lower().split()[:3]], []
        for side, places in sides.items():
            free = list(takewhile(lambda at: at not in self._values, places))
            close = list(takewhile(lambda at: analysis.words[at].tag not in (*MARKS, "AND", "BUT"), free))
            cues = [(n, self._cues[at]) for n, at in enumerate(free) if at in self._cues]
            own = next(((n, each[term.name]) for n, each in cues if term.name in each), None)
            other = next(((n, min(each.values())) for n, each in cues if term.name not in each), None)
            for whose, cue in (("own", own), ("other", other)):
                told = [f"{cue[1]} {cue[0] < len(close)}", min(cue[0], 4)] if cue else ["none"]
                features += [f"{side} {whose} {each}" for each in told]
            features.append(f"{side} nearer:{own and (not other or own < other)}")
            features += map(" by ".join, product(own_words, map(stem, self._telling(close[:4]))))
            stretch += close
        features.append(f"in its sentence:{(sentence, term.name) in self._sentences}")
        if analysis.encoder:
            number = self._terms.index(term)
            for extent, near in (("around", stretch), ("itself", list(span))):
                if near:
                    features += _standing(extent, self._likeness[near].max(axis=0), number)
        return features

    def of_clause(self, clause: Clause, term: Term) -> Iterator[tuple[Any, list[str]]]:
        """Each of a term's options, with how near a clause comes to saying it in other words."""
        options, span = term.values, clause.span
        said = {stem(word) for phrase in self._telling(span[:24]) for word in phrase.split()}
        named = min((self._cues[at].get(term.name, "~") for at in span if at in self._cues), default="~")
        if encoder := self._analysis.encoder:
            texts = (text for option in options for text in (str(option), f"{term.label}: {option}"))
            meanings = np.stack(list(map(encoder.meaning, texts)))
            alone, both = (self._windows[span.start : span.stop] @ meanings.T).max(axis=0).reshape(-1, 2).T
        for number, option in enumerate(options):
            own = [stem(word) for word in str(option).split()[:3]]
            alike = sum(any(one[:4] == other[:4] for other in said) for one in own)
            features = [f"named:{named}", f"alike:{alike} of {len(own)}", f"alike:{bool(alike)} {named}"]
            features += [f"{one} as {other}" for one in own for other in sorted(said)]
            if encoder:
                features += _standing("option", alone, number) + _standing("both", both, number)
            yield option, features

    def _telling(self, places: Iterable[int]) -> list[str]:
        return [word.text for at in places if (word := self._analysis.words[at]).tag not in _PLAIN_TAGS]

    @cached_property
    def _likeness(self) -> Array:
        """[words, terms]: the similarity of each word to each term's name."""
        analysis = self._analysis
        assert analysis.encoder and analysis.vectors is not None
        names = np.stack([analysis.encoder.meaning(term.label) for term in self._terms])
        return unit_length(analysis.vectors) @ names.T

    @cached_property
    def _windows(self) -> Array:
        """[words, width]: the meaning of each word with its neighbours."""
        assert self._analysis.vectors is not None
        padded = np.pad(self._analysis.vectors, ((1, 1), (0, 0)))
        return unit_length(padded[:-2] / 2 + padded[1:-1] + padded[2:] / 2)


def _standing(name: str, likeness: Array, number: int) -> list[str]:
    """Return features for one candidate's similarity, and for its lead over the best of the others."""
    lead = likeness[number] - np.delete(likeness, number).max(initial=0)
    return levels(name, likeness[number], 0.06) + levels(f"{name} lead", lead, 0.04)
