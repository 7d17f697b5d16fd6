"""The splits that a message in a division might offer."""

from itertools import pairwise
from typing import Any

from ....language.analysis import MOVE, NONSENSE, TALK, YES, Analysis, Outcome, offering
from ....language.phrases import Word
from ....language.pipeline import Vocabulary, parse
from ....language.scorer import Chances
from ..game import DivisionContext
from .bundles import Mention, lists_unknown_item
from .claims import SPEAKER, Basis, find_claims, find_owned_runs
from .lexicon import is_mass
from .offers import MOST_BUNDLES, NEITHER, PLACEHOLDERS, Offers
from .shares import ImpossibleShare, find_cues, find_share
from .words import as_spoken, vocabulary_of

FAVOUR = 3  # the extra weight of the rule-based reading, which fits people better than made-up messages


class DivisionAnalysis(Analysis):
    game = "division"
    context: DivisionContext

    @classmethod
    def vocabulary(cls, context: DivisionContext) -> Vocabulary:
        return vocabulary_of(tuple(context.counts))

    def placeholders(self) -> dict[int, str]:
        return {at: PLACEHOLDERS[word.tag] for at, word in enumerate(self.words) if word.tag in PLACEHOLDERS}

    def add_offers(self) -> None:
        words, context = as_spoken(self.words), self.context
        named = [self._items_in(turn.text) for turn in context.recent[-8:]]
        bundles = _as_corrected(find_owned_runs(words, self._topic(named)), words)
        marks = {self.words[at].start: clause.marks for clause in self.clauses for at in clause.span}
        self._claims, cues = find_claims(words, bundles), find_cues(words, marks)
        self._impossible, usual = lists_unknown_item(words), None
        try:
            usual = None if self._impossible else find_share(self._claims, cues, self.speaker, context)
        except ImpossibleShare:
            self._impossible = True
        agrees = usual is not None and usual == context.acceptable(self.speaker)
        self.whole += [f"usual:{usual is not None} {agrees} {cues.assents}", f"impossible:{self._impossible}"]
        # When items are settled one at a time, those that an offer has named stay, and the others are open.
        earlier = zip(context.recent[-8:], named, strict=True)
        settled = {item for turn, items in earlier if turn.offer for item in items}
        offers = Offers(self, words, marks, bundles[-MOST_BUNDLES:], self._claims, cues, usual)
        offers.add_all(settled)
        self._usual = usual and offering(usual)
        self.shared = [parts[NEITHER] for parts in offers.bundle_parts]

    def moves(self, chances: Chances) -> dict[Outcome, float]:
        odds = {move: each * (FAVOUR if move == self._usual else 1) for move, each in chances[MOVE].items()}
        total = sum(odds.values())
        return {move: each / total for move, each in odds.items()}

    def objection(self, offer: Any) -> range | None:
        """Return the clause that mentions money, which is a condition on any split."""
        priced = (at for at, word in enumerate(self.words) if word.tag == "MONEY")
        return next((self.clause_of(range(at, at + 1)) for at in priced), None)

    def unsettled(self, move: Outcome) -> tuple[Outcome, tuple[str, ...]] | None:
        """Mark a message with an unknown item or an impossible count as unclear, rather than guess."""
        stated = any(claim.basis is Basis.STATED for claim in self._claims)
        return (NONSENSE, ()) if self._impossible and stated and move in (YES, TALK) else None

    def is_doubtful(self, move: Outcome) -> bool:
        return self._impossible and move[0] != "quit"

    def wishes(self, move: Outcome) -> list[Any]:
        """Pairs of an item and whether the writer cares for it, as in "hats are useless"."""
        implied = [claim for claim in self._claims if claim.basis is Basis.IMPLIED]
        cares = {m.item: claim.owner == SPEAKER for claim in implied for m in claim.mentions if m.item}
        return list(map(list, cares.items()))

    def _items_in(self, text: str) -> list[str]:
        return [word.item for word in parse(text, self.vocabulary(self.context)).words if word.tag == "ITEM"]

    def _topic(self, named: list[list[str]]) -> str:
        """The item that a bare number would be about: the one that the latest talk of items ended on."""
        for turn, items in zip(self.context.recent[:-3:-1], named[::-1], strict=False):
            if items:
                asks = is_mass(items[-1]) and turn.text.endswith("?")
                return items[-1] if asks or len(set(items)) == 1 else ""
        return ""


def _as_corrected(bundles: list[list[Mention]], words: list[Word]) -> list[list[Mention]]:
    """Drop each bundle that the next one corrects, as in "one hat. actually, both hats"."""

    def replaces(later: list[Mention], earlier: list[Mention]) -> bool:
        between = [word for word in words[earlier[-1].last + 1 : later[0].first] if word.tag != "COMMA"]
        corrects = between and (between[-1].tag == "MEANT" or between[-1].text == "actually")
        return bool(corrects) and {m.item for m in earlier} <= {m.item for m in later}

    return [each for each, later in pairwise(bundles) if not replaces(later, each)] + bundles[-1:]
