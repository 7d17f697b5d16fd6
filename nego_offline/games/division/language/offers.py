"""The offers that a message in a division might make, each with its features.

One is derived by giving each bundle of items to a side or to neither, and filling in what is left out.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations, pairwise, product
from operator import getitem, sub
from typing import NamedTuple

from ....language.analysis import MOVE, Analysis, Outcome, grams
from ....language.phrases import Word
from ....language.scorer import Features, hashed
from ..game import DivisionContext, Share
from .bundles import Mention
from .claims import LISTENER, SPEAKER, Basis, Claim
from .lexicon import is_mass
from .shares import Cues, portion

NEITHER = 2
OWNERS = {SPEAKER: "mine", LISTENER: "yours", NEITHER: "neither"}
MOST_BUNDLES, MOST_CHANGES = 8, 2  # the latest bundles that are weighed; how many may differ from the rules
PLACEHOLDERS = {"ITEM": "#item", "NUMBER": "#n"}
_LINKS = {(a, b): f"link {(a, b).count(NEITHER)} {a == b}" for a, b in product(OWNERS, repeat=2)}
_REACH = 7  # words
_SHAPING = set("ALSO THROW ONLY LEAST MORE IF FOR EXCEPT BUT YES QUESTION SHARE".split())
_AMENDS = re.compile(r"\b(same|as is|change|tweak|your (proposal|split|plan|offer|deal))\b", re.IGNORECASE)
_CORRECTS = {"actually", "er", "rather", "wait", "sorry"}
Owners = tuple[int, ...]  # by bundle
Counts = tuple[int, ...]  # by item
_Link = tuple[str, int]  # a label, and the first of two neighbouring bundles
# A way to fill in; the sides named; the items left out; whether it changes nothing; notes.
_How = tuple[str, Owners, int, bool, tuple[str, ...]]


class _Meaning(NamedTuple):
    """What a bundle says, given its owner."""

    amounts: list[tuple[str, int, bool]]  # an item, how much the speaker keeps, and whether it has no number
    notes: set[str]
    remainder: str  # "rest" or "all", if it names that


class Offers:
    """The builder of a message's candidate offers."""

    def __init__(
        self,
        analysis: Analysis,
        words: list[Word],
        marks: Mapping[int, list[str]],
        bundles: list[list[Mention]],
        claims: list[Claim],
        cues: Cues,
        usual: Share | None,
    ) -> None:
        """`usual` is the share that the `claims` give under the rule-based reading."""
        context: DivisionContext = analysis.context
        self._analysis, self.candidates = analysis, analysis.candidates
        self._context, self._usual, self._cues = context, usual, cues
        self._words, self._standing = words, context.standing(analysis.speaker)
        self._mass = any(map(is_mass, context.counts))
        self._texts = [PLACEHOLDERS.get(word.tag, word.text) for word in words]
        self._tags = [word.tag for word in words]
        by_start = {claim.mentions[0].first: claim for claim in claims}
        own = [by_start.get(bundle[0].first) for bundle in bundles]
        # The rules know "we split the hats" for half of them.
        self._bundles = [
            c.mentions if c and len(c.mentions) == len(b) else b for c, b in zip(own, bundles, strict=True)
        ]
        self._ruled_owners = tuple(c.owner if c and c.basis is not Basis.IMPLIED else NEITHER for c in own)
        self._spelt_out = all(claim and claim.basis is Basis.STATED for claim in own) and self._adds_up()
        self.bundle_parts, places = [], {word.start: at for at, word in enumerate(analysis.words)}
        for at, (bundle, claim) in enumerate(zip(bundles, own, strict=True)):
            features = hashed([*self._describe(at, claim), *marks.get(words[bundle[0].first].start, ())])
            own_places = sorted(places[word.start] for word in words[bundle[0].first : bundle[-1].last + 1])
            span = range(own_places[0], own_places[-1] + 1)
            self.bundle_parts.append([self.candidates.part(name, features, span) for name in OWNERS.values()])
        self._placed: dict[object, int] = {}  # many derivations share a part
        self._meanings: dict[tuple[int, int, bool], _Meaning | None] = {}
        self._shares: dict[Counts, tuple[Outcome, int]] = {}

    def _adds_up(self) -> bool:
        """Whether the message states both shares and they add up, which rules out any other offer."""
        owned = zip(self._ruled_owners, self._bundles, strict=True)
        named = [(owner, m) for owner, bundle in owned if owner != NEITHER for m in bundle]
        if self._usual is None or len({owner for owner, _ in named}) < 2:
            return False
        return all(m.item for _, m in named) and all(
            sum(self._amount(m, item, owner, False) for owner, m in named if m.item == item) == count
            for item, count in self._context.counts.items()
        )

    def add_all(self, settled: set[str]) -> None:
        """Add every offer. `settled` are the items that earlier offers have named."""
        usual, context, speaker = self._usual, self._context, self._analysis.speaker
        counts = context.counts
        if usual is None and not self._bundles:
            return
        own, theirs = context.offers[speaker], context.offered_to(speaker)
        offers = {"usual": usual, "own": own, "theirs": theirs}
        self._known = [(name, [offer[item] for item in counts]) for name, offer in offers.items() if offer]
        shape: dict[str, int] = {"assents": self._cues.assents, "adds": self._cues.adds, "mass": self._mass}
        shape |= {"bundles": min(len(self._bundles), 3), "stands": self._standing is not None}
        shape |= {"amends": bool(_AMENDS.search(self._analysis.text))}
        self._shape = (*sorted(_SHAPING.intersection(self._tags)), *(f"{n}:{shape[n]}" for n in shape))
        if usual is not None:
            way = self.candidates.part("usual", hashed([context.intent_of(speaker, usual), *self._shape]))
            self._add(usual, (way, *map(getitem, self.bundle_parts, self._ruled_owners)))
        bases = {"to me": counts, "to you": dict.fromkeys(counts, 0), "as it stands": self._standing}
        bases["as before"] = theirs if context.proposer == speaker else own
        self._add_others([(way, base) for way, base in bases.items() if base], settled)

    def _add_others(self, bases: list[tuple[str, Mapping[str, int]]], settled: set[str]) -> None:
        """Add an offer for each assignment of bundles to owners, filling unnamed items from each base."""
        counts = self._context.counts
        loose = any(self._other_amount(mention) for bundle in self._bundles for mention in bundle)
        ownerships = _ownerships(self._ruled_owners)
        for (owners, sides, links), otherwise in product(ownerships, (False, True)[: 1 + loose]):
            if (named := self._named(owners, otherwise)) is None:
                continue
            kept, notes = named
            parts = (*map(getitem, self.bundle_parts, owners), *map(self._link, links))
            if not (left_out := counts.keys() - kept.keys()):
                self._add(kept, (*parts, self._filling(("whole", sides, 0, False, notes))))
                continue
            notes += (f"new:{not kept.keys() <= settled} {left_out <= settled}",)
            ways, missing = bases, min(len(left_out), 2)
            if self._mass and missing == 1 and counts[item := left_out.pop()] < 5:
                ways = bases + [("in part", {item: n}) for n in range(1, counts[item])]
            for way, base in ways:
                filling = self._filling((way, sides, missing, kept.items() <= base.items(), notes))
                self._add({**base, **kept}, (*parts, filling))

    def _add(self, share: Share, parts: tuple[int, ...]) -> None:
        if self._spelt_out and self._usual != share:
            return
        kept = tuple(map(share.__getitem__, self._context.counts))
        reading, whole = self._shares.get(kept) or self._shares.setdefault(kept, self._share(kept))
        self.candidates.add(MOVE, reading, whole, *parts)

    def _share(self, kept: Counts) -> tuple[Outcome, int]:
        """Return an offer's outcome, and a part comparing it with the usual reading and earlier offers."""
        counts, size, answers = self._context.counts, sum(kept), self._analysis.answers
        part = _size_part(kept, sum(counts.values()), self._mass, answers)
        for name, other in self._known:
            steps, gain = sum(map(abs, map(sub, kept, other))), size - sum(other)
            part += _distance_piece(name, steps, gain, self._mass, self._cues.assents, answers)
        return ("propose", tuple(zip(counts, kept, strict=True))), self.candidates.part("share", part)

    def _filling(self, how: _How) -> int:
        """The part for the way in which the items that are left out are filled in."""
        if (number := self._placed.get(how)) is None:
            by_sides, by_mass = _filling_pieces(how, self._mass)
            by_sides += _crossed(how[0], how[1], self._shape)
            by_mass += _crossed(how[0], self._mass, self._shape)
            number = self._placed[how] = self.candidates.part("filling", by_sides + by_mass)
        return number

    def _named(self, owners: Owners, otherwise: bool) -> tuple[Share, tuple[str, ...]] | None:
        """What the speaker keeps of the items that are named, and notes on how well that fits together."""
        counts, kept, notes, rest, whole = self._context.counts, Share(), set[str](), None, False
        for at, owner in enumerate(owners):
            if owner == NEITHER:
                continue
            if (key := (at, owner, otherwise)) not in self._meanings:
                self._meanings[key] = self._meaning(*key)
            if (meaning := self._meanings[key]) is None:
                return None
            notes |= meaning.notes
            if meaning.remainder:
                rest, whole = owner, meaning.remainder == "all"
            for item, own, in_words in meaning.amounts:
                if item in kept:
                    notes.add("adds up" if kept[item] == own else f"clashes {in_words}")
                if item not in kept or not in_words:
                    kept[item] = own
        if rest is not None and not kept and self._standing and not (otherwise or whole):
            notes.add("only the rest")  # of what the other side has just taken
        elif rest is not None:
            notes.add(f"rest {bool(kept)}")
            kept = {item: count * (rest == SPEAKER) for item, count in counts.items()} | kept
        return kept, tuple(sorted(notes))

    def _meaning(self, at: int, owner: int, otherwise: bool) -> _Meaning | None:
        """What a bundle says if it is `owner`'s, or None where it names more than there is."""
        counts, amounts, notes, remainder = self._context.counts, [], set(), ""
        for mention in self._bundles[at]:
            if mention.is_remainder:
                remainder = str(mention.amount)
                continue
            if otherwise and (way := self._other_amount(mention)):
                notes.add(way)
            if mention.amends or mention.extra:
                notes.add("amends")
            for item in [mention.item] if mention.item else counts:
                if (amount := self._amount(mention, item, owner, otherwise)) > counts[item]:
                    if mention.item:
                        return None
                    amount = counts[item]
                own = int(amount if owner == SPEAKER else counts[item] - amount)
                amounts.append((item, own, isinstance(mention.amount, str)))
                if 0 < own < counts[item]:
                    notes.add("part")
        return _Meaning(amounts, notes, remainder)

    def _amount(self, mention: Mention, item: str, owner: int, otherwise: bool) -> float:
        count, way = self._context.counts[item], otherwise and self._other_amount(mention)
        held = 0 if self._standing is None else abs(owner * count - self._standing[item])
        if way == "a number of its own":
            return count
        if way == "a bare noun":
            return portion("most", count)
        if way in ("a singular", "the other"):
            return count if way == "a singular" else 1
        if mention.shared:
            return mention.shared
        if isinstance(mention.amount, str):
            return (held or count) if mention.amount == "rest" else portion(mention.amount, count)
        return min(mention.amount + held, count) if mention.extra != bool(way) else mention.amount

    def _other_amount(self, mention: Mention) -> str:
        """The way in which a mention's amount could be read otherwise, if there is one."""
        if mention.is_remainder and len(self._bundles) == 1:
            return "everything"
        if not mention.item or self._context.counts[mention.item] < 2:
            return ""
        if mention.shared:
            return "a number of its own"
        if isinstance(mention.amount, str):
            way = {"one": "a singular", "rest": "the other"}.get(mention.amount, "")
            return "a bare noun" if mention.vague else way
        if self._standing and self._standing[mention.item] % self._context.counts[mention.item]:
            return "not on top" if mention.extra else "on top" if mention.amount == 1 else ""
        return "not on top" if mention.extra and self._standing else ""

    def _describe(self, at: int, claim: Claim | None) -> list[str]:
        bundle, words = self._bundles[at], self._words
        first, last = bundle[0].first, bundle[-1].last + 1
        start = max(first - _REACH, self._bundles[at - 1][-1].last if at else 0)
        following = self._bundles[at + 1][0].first + 1 if at + 1 < len(self._bundles) else len(words)
        end = min(last + _REACH, following)
        tags = self._tags
        start = max([n + 1 for n in range(start, first) if tags[n] in ("STOP", "QUESTION")], default=start)
        end = min([n + 1 for n in range(last, end) if tags[n] in ("STOP", "QUESTION")], default=end)
        features = []
        for kind, said in (("word", self._texts), ("tag", tags)):
            left = ["^", *[each for each in said[start:first] if each != "FILLER"]]
            right = [*[each for each in said[last:end] if each != "FILLER"], "$"]
            features += grams("left:", left) + grams("right:", right[:5])
            features += [f"{kind}<{' '.join(left[-n:])}" for n in (1, 2, 3, 4)]
            features += [f"{kind}>{' '.join(right[:n])}" for n in (1, 2, 3)]
        amounts = ((m, m.amount if isinstance(m.amount, str) else "number") for m in bundle)
        kinds = sorted({"shared" if m.shared else "vague" if m.vague else kind for m, kind in amounts})
        ruled = f"rules:{claim.owner} {claim.basis.name}" if claim else "rules:none"
        corrected = any(word.tag == "MEANT" or word.text in _CORRECTS for word in words[last:])
        again = bool({m.item for m in bundle} & {m.item for other in self._bundles[at + 1 :] for m in other})
        features += [*kinds, *(f"{ruled} {kind}" for kind in kinds), ruled, f"{ruled} {len(bundle) > 1}"]
        features += [f"size:{min(len(bundle), 3)}", f"stands:{self._holds(bundle)}"]
        features += [f"again:{again}", f"corrected:{corrected} {again}"]
        return [*features, f"inside:{' '.join(self._tags[first:last][:2])}"]

    def _holds(self, bundle: list[Mention]) -> str:
        """Whose these items are in the offer on the table, if they are one side's."""
        if self._standing is None or not all(mention.item for mention in bundle):
            return ""
        amounts = {m.item: self._amount(m, m.item, SPEAKER, False) for m in bundle}
        shares = self._standing, self._context.mirror(self._standing)
        return " ".join(str(amounts.items() <= share.items()) for share in shares)

    def _link(self, link: _Link) -> int:
        """The part for two neighbouring bundles' owners, and the words between them."""
        if link not in self._placed:
            label, at = link
            between = self._tags[self._bundles[at][-1].last + 1 : self._bundles[at + 1][0].first]
            tags = [tag for tag in between if tag != "FILLER"]
            self._placed[link] = self.candidates.part(label, hashed([*tags, f"={' '.join(tags[:4])}"]))
        return self._placed[link]


@lru_cache(256)
def _ownerships(ruled: Owners) -> list[tuple[Owners, Owners, list[_Link]]]:
    """Return the candidate ownerships: the rules' own, those that differ in a few bundles, and the swap.

    Each comes with the sides that it names, and the links between its bundles.
    """
    found = {tuple(owner if owner == NEITHER else 1 - owner for owner in ruled): None}
    for places in combinations(range(len(ruled)), min(MOST_CHANGES, len(ruled))):
        for changed in product(OWNERS, repeat=len(places)):
            chosen = dict(zip(places, changed, strict=True))
            found[tuple(chosen.get(at, owner) for at, owner in enumerate(ruled))] = None

    def links(owners: Owners) -> list[_Link]:
        return [(_LINKS[pair], at) for at, pair in enumerate(pairwise(owners))]

    return [(each, sides, links(each)) for each in found if (sides := tuple(sorted(set(each) - {NEITHER})))]


@lru_cache(20_000)
def _filling_pieces(how: _How, mass: bool) -> tuple[Features, Features]:
    way, sides, left_out, same, notes = how
    facts = f"left out:{left_out}", f"same:{same}", *notes
    start = hashed([*notes, str(sides), way])
    return start + _crossed(way, sides, facts), _crossed(way, mass, facts)


@lru_cache(20_000)
def _crossed(way: str, among: Owners | bool, facts: tuple[str, ...]) -> Features:
    """Return a filling's features, crossed with `way` and `among` so that each pair has its own weights."""
    lead = f"{way} {among} "
    return hashed(lead + fact for fact in facts)


@lru_cache(20_000)
def _size_part(kept: Counts, total: int, mass: bool, answers: str) -> Features:
    part = round(9 * sum(kept) / max(total, 1))
    features = [f"keeps:{part}", f"keeps:{part} {mass}", f"{sorted(kept)} of {total}", f"answers:{answers}"]
    return hashed(features)


@lru_cache(20_000)
def _distance_piece(name: str, steps: int, gain: int, mass: bool, assents: bool, answers: str) -> Features:
    features = [f"{name}:{min(steps, 5)}", f"{name} gain:{max(min(gain, 2), -2)}"]
    return hashed(features + [f"{name} {each}" for each in (f"yes:{assents}", answers, mass) if not steps])
