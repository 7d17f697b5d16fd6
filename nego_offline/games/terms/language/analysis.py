"""The packages that a message about a contract might offer.

Each term is a separate choice: which mention gives its value, and how. Another choice says whose last offer
supplies the terms that are not mentioned, and one for each quantity says whether it counts at all.
"""

import math
import re
from collections import defaultdict
from collections.abc import Container
from itertools import chain, product
from typing import Any

from ....language.analysis import MOVE, NONSENSE, SILENT, TALK, YES, Analysis, Outcome, offering
from ....language.phrases import tags_of
from ....language.pipeline import Vocabulary
from ....language.scorer import Chances, hashed
from ..outline import Package, Term, TermsContext
from .links import MOST_OPTIONS, Links
from .packages import IMPOSSIBLE, LOST, UNNAMED, Named, Pick, combinations, find_parts, rival_terms
from .stated import spelled_out
from .values import OWN, THEIRS, UNSURE, Values
from .vocabulary import vocabulary_of

OPEN: Outcome = "propose", "a package"  # a move whose offer the terms' choices make
REST = "rest"  # the choice of whose offer has the unnamed terms
UNCHANGED = 0.5  # how far to trust an offer in which no value is found
UNEXPLAINED = 0.5  # the weight of the doubt that an unused amount casts
_KNOWN = "#own", "#theirs", "#fact"  # the placeholders of amounts that were said before
_BASES = f"on {OWN}", f"on {THEIRS}"  # ways that have a wording of their own, as a role has
_MATTERS = re.compile(r"\b(key|importan|priority|matter|cr[ui][ct]i|essential|vital|care|must|main|conce)")
_INDIFFERENT = re.compile(r"\b(flexible|whatever|easy|indifferent|open|dont mind|not as much|least)\b")
_STRANGER = re.compile(r"\b(?:in|at|as an?|about|or|prefer|like|want) +([A-Z][a-z]+)\W*(please|instead|$)")


class ContractAnalysis(Analysis):
    game, sure = "contract", 0.62
    context: TermsContext

    @classmethod
    def vocabulary(cls, context: TermsContext) -> Vocabulary:
        return vocabulary_of(context.outline)

    def placeholders(self) -> dict[int, str]:
        self._values, self._terms = Values(self), self.context.outline.terms
        return self._values.placeholders()

    def add_offers(self) -> None:
        add, part, values = self.candidates.add, self.candidates.part, self._values
        self._stated = spelled_out(self.message.body, self.context.outline)
        self.parts = find_parts(self.message, values.fitting)
        spans = [each.span for each in values.quantities]
        spans += [span for span, name in self.message.names if name.kind == "option"]
        self.whole += [f"has:{tag}" for tag in self.tags if tag[0] == "#"]
        self.whole += [f"values:{min(len(values.fitting), 5)}"]
        self.whole += [f"offers:{list(map(bool, values.offers.values()))}"]
        in_all = part("offers in all", hashed(self.whole))
        for span in dict.fromkeys(spans):
            add(MOVE, OPEN, part("offers", self.wording(span), span), in_all)
        for each in values.quantities:
            add(each, False, part("aside", hashed([self.tags[each.span.start], each.unit])))
            add(each, True, part("counts", self.wording(each.span), each.span))
        for clause, said, features in self.described:
            add(MOVE, OPEN, part("offers in words", features, clause.span))
            add(REST, THEIRS, part("the rest is theirs", features, clause.span))
            add(REST, OWN, part("the rest is own", said, clause.span))
        add(REST, OWN, part("the rest is unsaid", hashed(self.whole), self.everything))
        self._gives = defaultdict[int, set[tuple[str, Any]]](set)  # the values that each place could give
        links = Links(self, set(chain(*spans)))
        for term in self._terms:
            self._add_values(term, links)

    def _add_values(self, term: Term, links: Links) -> None:
        """Add each value that a term could have, to the choice of each package whose words give it."""
        part, values = self.candidates.part, self._values
        fits = any(term.name in each for each in values.fitting.values())
        told = [links.names(term), fits, bool(term.step)]
        unnamed = hashed([str(told), *(f"{told} {each}" for each in self.whole[-2:])])
        found = [(-1, UNNAMED, [part("unnamed", unnamed)])]
        found.append((-1, LOST, [part("lost in all", unnamed + hashed(self.whole), self.everything)]))
        mentions = chain(values.of_quantities(term), values.of_names(term), values.of_words(term))
        for span, link, ways in mentions:
            features, wording = hashed(link + links.of_mention(span, term)), self.wording(span)
            found.append((at := span.start, LOST, [part("lost link", features), part("lost", wording, span)]))
            labels = sorted({role for role, _, _ in ways} | {way for _, way, _ in ways if way in _BASES})
            linked = part("link", features, span, term.label)
            roles = {label: part(label, wording, span) for label in labels}
            for role, way, value in ways:
                facts = values.features(term, value)
                worth = part("value", hashed([f"{role} {way} {n}" for n in (*facts, link[0], "")] + facts))
                parts = [linked, worth, *(roles[label] for label in (role, way) if label in roles)]
                found.append((at, Pick(value, at, way == UNSURE), parts))
                self._gives[at].add((term.name, term.tidied(value)))
        for clause, said, _ in self.described[: 40 * (not term.step and len(term.values) <= MOST_OPTIONS)]:
            otherwise = part("put otherwise", said, clause.span)
            for value, link in links.of_clause(clause, term):
                features = hashed(link + values.features(term, value))
                option = part("option", features, clause.span, f"{term.label}: {value}")
                found.append((clause.span.start, Pick(value, -1), [otherwise, option]))
        for (number, (_, own)), (at, pick, parts) in product(enumerate(self.parts), found):
            if at in own or not any(at in span for _, span in self.parts):
                self.candidates.add((number, term.name), pick, *parts)

    def moves(self, chances: Chances) -> dict[Outcome, float]:
        self._picks: dict[Outcome, tuple[list[Pick], list[Named]]] = {}
        moves, last = defaultdict(float, chances[MOVE]), self._values.offers
        offers, standing = moves.pop(OPEN, 0), self.context.acceptable(self.speaker)
        if self._stated:  # as an agent writes it. The other side's package may only be quoted
            is_meant = self._stated != standing or self.words[0].tag == "DEAL"
            return {offering(self._stated): 1.0} if is_meant else moves | {offering(self._stated): offers}
        unchanged = {OWN: offering(last[OWN])} if last[OWN] else {}
        unchanged |= {THEIRS: YES} if standing else {}
        for side, move in unchanged.items():  # a yes beside another value is an offer
            terms = ((chances[0, name], (None, value)) for name, value in last[side].items())
            kept = (sum(own[pick] for pick in own if pick.value in same) for own, same in terms)
            changes = moves[move] * (1 - math.prod(kept))
            moves[move], offers = moves[move] - changes, offers + changes
        for move in SILENT - {YES}:  # however unsure its values are, an offer beats a less likely move
            moves[move] *= moves[move] > offers
        numbers = range(len(self.parts))
        beams = [combinations({term.name: chances[n, term.name] for term in self._terms}) for n in numbers]
        # Of several packages, the first keeps all its readings, and the others only their likeliest.
        self._rivals, others = rival_terms(beams[0]), [beam[0][0] for beam in beams[1:]]
        offers *= math.prod(beam[0][1] ** 0.5 for beam in beams[1:])
        for (picks, chance), (side, share) in product(beams[0], chances[REST].items()):
            if packages := self._packages([picks, *others], side):
                self._picks.setdefault(move := offering(packages[0][1]), (list(picks.values()), packages))
                moves[move] += offers * share * chance * self._explains(packages, chances)
            else:
                moves[unchanged.get(side, NONSENSE)] += offers * share * chance * UNCHANGED
        moves[YES] *= self._explains([("", standing or {})], chances)
        return moves

    def _explains(self, packages: list[Named], chances: Chances) -> float:
        """Return the chance that every new amount which the packages leave unused is irrelevant."""
        values = {pair for _, package in packages for pair in package.items()}
        new = (each for each in self._values.quantities if self.tags[each.span.start] not in _KNOWN)
        unused = (each for each in new if values.isdisjoint(self._gives[each.span.start]))
        return math.prod(max(chances[each][False], 0.1) ** UNEXPLAINED for each in unused)

    def _base(self, side: str) -> Package:
        offers = self._values.offers
        return offers[THEIRS] | offers[OWN] | offers.get(side, {})

    def _packages(self, picks: list[dict[str, Pick]], side: str) -> list[Named]:
        named = [{name: pick.value for name, pick in each.items() if pick != UNNAMED} for each in picks]
        base = self._base(side)
        for own in () if self.parts[0][0] else named:  # in "Tokyo or Seoul, as an engineer" the two share
            base |= own
        wholes = ((name, base | own) for (name, _), own in zip(self.parts, named, strict=True) if own)
        terms = self._terms
        return [(n, {t.name: t.tidied(own[t.name]) for t in terms if t.name in own}) for n, own in wholes]

    def wanted(self, offer: Package, side: str | None = None, number: int = 0) -> dict[Any, Container[Any]]:
        """Return the outcomes that give `offer`. `side`'s offer fills unnamed terms; "" if there are none."""
        named = {}
        for term in self._terms:
            picks = {pick for pick, _ in self.candidates.choices[number, term.name]} - {UNNAMED, LOST}
            named[term.name] = {pick for pick in picks if term.tidied(pick.value) == offer.get(term.name)}
        if side is None:
            unnamed = {(name, offer.get(name)) for name in named if not named[name]}
            side = max((OWN, THEIRS), key=lambda side: len(self._values.offers[side].items() & unnamed))
        wanted: dict[Any, Container[Any]] = {MOVE: {OPEN, offering(offer)}}
        for name, picks in named.items():
            keeps = self._base(side).get(name) == offer.get(name) and (side or not picks)
            wanted[number, name] = (picks | {UNNAMED} if keeps else picks) or {LOST}
        needless = {pick.place: UNNAMED in wanted[number, name] for name in named for pick in named[name]}
        is_whole = len(self.parts) == 1 and not any(LOST in own for own in wanted.values())
        known = (each for each in self._values.quantities if not needless.get(each.span.start, not is_whole))
        wanted |= {each: {each.span.start in needless} for each in known}
        return wanted | ({REST: {side}} if side and all(self._values.offers.values()) else {})

    def alternatives(self, move: Outcome) -> tuple[Named, ...]:
        _, packages = self._picks.get(move, ((), ()))
        return tuple(each for each in packages if len(packages) > 1 and IMPOSSIBLE not in each[1].values())

    def objection(self, offer: Package) -> range | None:
        foreign = (n for n in self._values.quantities if self.tags[n.span.start] == "#foreign")
        binding = (n for n in foreign if not self._stated and (n.noun or n.numbers[0] in offer.values()))
        return next((self.clause_of(each.span) for each in binding), None)

    def is_doubtful(self, move: Outcome) -> bool:
        return move in self._picks and any(pick.doubtful for pick in self._picks[move][0])

    def unsettled(self, move: Outcome) -> tuple[Outcome, tuple[str, ...]] | None:
        if move in self._picks:
            names = tuple(name for name, value in move[1] if value == IMPOSSIBLE)[:1] or self._rivals
            rest = {name: value for name, value in move[1] if name not in names and value != IMPOSSIBLE}
            return (offering(rest) if rest else NONSENSE, names) if names else None
        # An unknown name in the place of an option: "how about Paris?"
        found = move in (TALK, NONSENSE) and len(self.words) < 8 and _STRANGER.search(self.message.text)
        unknown = (word.text for word in self.words if word.tag == "UNKNOWN")
        if not found or self._values.fitting or found[1].lower() not in unknown:
            return None
        proper = (t.name for t in self._terms if all(str(each)[0].isupper() for each in t.values))
        return next(((NONSENSE, (name,)) for name in proper), None)

    def wishes(self, move: Outcome) -> list[Any]:
        """For each term spoken of: its name, the values wished for, those ruled out, and its weight."""
        picks = self._picks[move][0] if move in self._picks else [UNNAMED] * len(self._terms)
        wishes: dict[str, list[Any]] = {
            term.name: [term.name, [pick.value] * (pick.value not in (None, IMPOSSIBLE)), [], 0]
            for term, pick in zip(self._terms, picks, strict=True)
        }
        for span, name in self.message.names:
            words = [self.words[at] for at in self.clause_of(span)]
            said, wish = " ".join(word.text for word in words), wishes[name.term]
            negated, indifferent = tags_of(words) & {"NOT", "NO", "REFUSE"}, _INDIFFERENT.search(said)
            if name.kind == "option" and negated and name.value not in wish[1]:
                wish[2].append(name.value)
            elif name.value is None and name.kind != "synonym" and (indifferent or _MATTERS.search(said)):
                wish[3] = -1 if indifferent or negated else 1
        return [wish for wish in wishes.values() if any(wish[1:])]
