"""The offers that a message in a division might make, each with its features.

One is derived by giving each bundle of items to a side or to neither, and filling in what is left out.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import combinations, pairwise, product
from typing import Any

from ....core.turn import Turn
from ....language.clauses import Clause, grams, occasion
from ....language.phrases import Word, tags_of
from ....language.scorer import Candidates, Reading, encoded, hashed
from ..game import DivisionContext, Share
from .bundles import Mention
from .claims import LISTENER, SPEAKER, Basis, Claim
from .lexicon import is_mass
from .shares import portion
from .stance import Stance
from .words import tag_words

NEITHER = 2
OWNERS = {SPEAKER: "mine", LISTENER: "yours", NEITHER: "neither"}
MOST_BUNDLES, MOST_CHANGES = 8, 2  # the last so many are weighed, and so many may differ from the rules
_REACH = 7  # words
_SHAPING = set("ALSO THROW ONLY LEAST MORE IF FOR EXCEPT BUT YES QUESTION SHARE".split())
_AMENDS = re.compile(r"\b(same|as is|change|tweak|your (proposal|split|plan|offer|deal))\b", re.IGNORECASE)
_CORRECTS = {"actually", "er", "rather", "wait", "sorry"}
Owners = tuple[int, ...]  # by bundle
Counts = tuple[int, ...]  # by item


class Offers:
    """The builder of a message's candidate offers."""

    def __init__(
        self,
        words: list[Word],
        clauses: list[Clause],
        bundles: list[list[Mention]],
        claims: list[Claim],
        stance: Stance,
        ruled: Turn,
        context: DivisionContext,
    ) -> None:
        self.candidates, self._bundles, self._ruled, self._context = Candidates(), bundles, ruled, context
        self._words, self._standing = words, context.standing(ruled.speaker)
        self._mass = any(map(is_mass, context.counts))
        self._texts = [{"ITEM": "#item", "NUMBER": "#n"}.get(word.tag, word.text) for word in words]
        by_start = {claim.mentions[0].first: claim for claim in claims}
        own = [by_start.get(bundle[0].first) for bundle in bundles]
        # The rules know "we split the hats" for half of them.
        self._bundles = [
            c.mentions if c and len(c.mentions) == len(b) else b for c, b in zip(own, bundles, strict=True)
        ]
        self._ruled_owners = tuple(c.owner if c and c.basis is not Basis.IMPLIED else NEITHER for c in own)
        self._stated = all(claim and claim.basis is Basis.STATED for claim in own)
        marks = {word.start: clause.marks for clause in clauses for word in clause.words}
        self.bundle_parts = []
        for at, (bundle, claim) in enumerate(zip(bundles, own, strict=True)):
            features = encoded([*self._describe(at, claim), *marks.get(words[bundle[0].first].start, ())])
            self.bundle_parts.append([self.candidates.part(name, features) for name in OWNERS.values()])
        self._shape = [*sorted(tags_of(words) & _SHAPING), f"assents:{stance.assents}", f"adds:{stance.adds}"]
        self._shape += [f"mass:{self._mass}", f"bundles:{min(len(bundles), 3)}"]
        self._shape += [f"stands:{self._standing is not None}", f"amends:{bool(_AMENDS.search(ruled.text))}"]
        self._placed: dict[object, int] = {}  # many derivations share a part
        offers = {
            "ruled": ruled.offer,
            "own": context.offers[ruled.speaker],
            "theirs": context.offered_to(ruled.speaker),
        }
        known = tuple(
            (name, tuple(offer[item] for item in context.counts)) for name, offer in offers.items() if offer
        )
        self._scene = (
            known,
            sum(context.counts.values()),
            self._mass,
            ruled.act,
            occasion(ruled.speaker, context),
        )

    @property
    def names_too_many(self) -> bool:
        named = [m for bundle in self._bundles for m in bundle if m.item and not isinstance(m.amount, str)]
        return any(float(m.amount) > self._context.counts[m.item] for m in named)

    @cached_property
    def _spelt_out(self) -> bool:
        """Whether it says whose both shares are, and they add up. It can then make no other offer."""
        owned = zip(self._ruled_owners, self._bundles, strict=True)
        named = [(owner, m) for owner, bundle in owned if owner != NEITHER for m in bundle]
        if self._ruled.offer is None or not self._stated or len({owner for owner, _ in named}) < 2:
            return False
        return all(m.item for _, m in named) and all(
            sum(self._amount(m, item, owner, False) for owner, m in named if m.item == item) == count
            for item, count in self._context.counts.items()
        )

    def add_all(self) -> None:
        speaker, counts = self._ruled.speaker, self._context.counts
        if self._ruled.offer is not None:
            parts = [parts[owner] for parts, owner in zip(self.bundle_parts, self._ruled_owners, strict=True)]
            ruled = self.candidates.part("ruled", encoded([self._ruled.intent, *self._shape]))
            self._add(self._ruled.offer, ruled, *parts)
        bases = {"to me": counts, "to you": dict.fromkeys(counts, 0), "as it stands": self._standing}
        bases["as before"] = (
            self._context.offered_to(speaker)
            if self._context.proposer == speaker
            else (self._context.offers[speaker])
        )
        # Where items are settled one at a time, those that an offer has named stay, and the others are open.
        offers = [turn for turn in self._context.recent[-8:] if turn.offer is not None]
        settled = {word.item for turn in offers for word in tag_words(turn.text, tuple(counts))}
        loose = any(self._other_amount(mention) for bundle in self._bundles for mention in bundle)
        for owners, otherwise in product(self._ownerships(), (False, True)[: 1 + loose]):
            if (named := self._named(owners, otherwise)) is None:
                continue
            kept, notes = named
            parts = [parts[owner] for parts, owner in zip(self.bundle_parts, owners, strict=True)]
            parts += [self._link(at, *pair) for at, pair in enumerate(pairwise(owners))]
            sides, left_out = tuple(sorted(set(owners) - {NEITHER})), len(counts) - len(kept)
            if not left_out:
                self._add(kept, *parts, self._filling("whole", sides, 0, False, notes))
                continue
            notes += (f"new:{not kept.keys() <= settled} {counts.keys() - kept.keys() <= settled}",)
            (item, *more) = (item for item in counts if item not in kept)
            halves = [
                ("in part", {item: n})
                for n in range(1, counts[item])
                if self._mass and not more and counts[item] < 5
            ]
            for way, base in (*bases.items(), *halves):
                if base:
                    same = kept.items() <= base.items()
                    self._add(
                        {**base, **kept}, *parts, self._filling(way, sides, min(left_out, 2), same, notes)
                    )

    def _add(self, share: Share, *parts: int) -> None:
        if self._spelt_out and self._ruled.offer != share:
            return
        kept = tuple(share[item] for item in self._context.counts)
        if kept not in self._placed:
            self._placed[kept] = self.candidates.place(_share_part(kept, *self._scene))
        reading: Reading = "propose", tuple(zip(self._context.counts, kept, strict=True))
        self.candidates.add(reading, self._placed[kept], *parts)

    def _filling(self, *how: Any) -> int:
        if how not in self._placed:
            self._placed[how] = self.candidates.place(_filling_part(*how, tuple(self._shape), self._mass))
        return self._placed[how]

    def _ownerships(self) -> Iterator[Owners]:
        """The rules' owners, those that differ in a few bundles, and the two sides swapped."""
        ruled = self._ruled_owners
        found = {tuple(owner if owner == NEITHER else 1 - owner for owner in ruled): None}
        for places in combinations(range(len(ruled)), min(MOST_CHANGES, len(ruled))):
            for changed in product(OWNERS, repeat=len(places)):
                chosen = dict(zip(places, changed, strict=True))
                found[tuple(chosen.get(at, owner) for at, owner in enumerate(ruled))] = None
        return (owners for owners in found if set(owners) - {NEITHER})

    def _named(self, owners: Owners, otherwise: bool) -> tuple[Share, tuple[str, ...]] | None:
        """What the speaker keeps of the items that are named, and notes on how well that fits together."""
        counts, kept, notes, rest, whole = self._context.counts, Share(), set(), None, False
        for owner, bundle in zip(owners, self._bundles, strict=True):
            for mention in bundle if owner != NEITHER else ():
                if mention.is_remainder:
                    rest, whole = owner, mention.amount == "all"
                    continue
                if otherwise and (way := self._other_amount(mention)):
                    notes.add(way)
                for item in [mention.item] if mention.item else counts:
                    if (amount := self._amount(mention, item, owner, otherwise)) > counts[item]:
                        if mention.item:
                            return None
                        amount = counts[item]
                    own = int(amount if owner == SPEAKER else counts[item] - amount)
                    if item in kept:
                        notes.add(
                            "adds up" if kept[item] == own else f"clashes {isinstance(mention.amount, str)}"
                        )
                    if item not in kept or not isinstance(mention.amount, str):
                        kept[item] = own
                    notes.update(
                        ["part"] * (0 < own < counts[item]), ["amends"] * (mention.amends or mention.extra)
                    )
        if rest is not None and not kept and self._standing and not (otherwise or whole):
            notes.add("only the rest")  # of what the other side has just taken
        elif rest is not None:
            notes.add(f"rest {bool(kept)}")
            kept = {item: count * (rest == SPEAKER) for item, count in counts.items()} | kept
        return kept, tuple(sorted(notes))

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
            return (
                "a bare noun"
                if mention.vague
                else {"one": "a singular", "rest": "the other"}.get(mention.amount, "")
            )
        if self._standing and self._standing[mention.item] % self._context.counts[mention.item]:
            return "not on top" if mention.extra else "on top" if mention.amount == 1 else ""
        return "not on top" if mention.extra and self._standing else ""

    def _describe(self, at: int, claim: Claim | None) -> list[str]:
        bundle, words = self._bundles[at], self._words
        first, last = bundle[0].first, bundle[-1].last + 1
        start = max(first - _REACH, self._bundles[at - 1][-1].last if at else 0)
        end = min(
            last + _REACH, self._bundles[at + 1][0].first + 1 if at + 1 < len(self._bundles) else len(words)
        )
        start = max(
            (n + 1 for n in range(start, first) if words[n].tag in ("STOP", "QUESTION")), default=start
        )
        end = min((n + 1 for n in range(last, end) if words[n].tag in ("STOP", "QUESTION")), default=end)
        features = []
        for kind, said in (("word", self._texts), ("tag", [word.tag for word in words])):
            left, right = (
                [each for each in side if each != "FILLER"]
                for side in (["^", *said[start:first]], [*said[last:end], "$"])
            )
            features += grams("left:", left) + grams("right:", right[:5])
            features += [f"{kind}<{' '.join(left[-n:])}" for n in (1, 2, 3, 4)]
            features += [f"{kind}>{' '.join(right[:n])}" for n in (1, 2, 3)]
        kinds = {
            "shared"
            if m.shared
            else "vague"
            if m.vague
            else str(m.amount)
            if isinstance(m.amount, str)
            else "number"
            for m in bundle
        }
        ruled = f"rules:{claim.owner} {claim.basis.name}" if claim else "rules:none"
        corrected = any(word.tag == "MEANT" or word.text in _CORRECTS for word in words[last:])
        again = any(
            mention.item == m.item for other in self._bundles[at + 1 :] for m in other for mention in bundle
        )
        features += [
            *sorted(kinds),
            *(f"{ruled} {kind}" for kind in sorted(kinds)),
            ruled,
            f"{ruled} {len(bundle) > 1}",
        ]
        features += [
            f"size:{min(len(bundle), 3)}",
            f"stands:{self._holds(bundle)}",
            f"again:{again}",
            f"corrected:{corrected} {again}",
        ]
        return [*features, f"inside:{' '.join(word.tag for word in words[first:last][:2])}"]

    def _holds(self, bundle: list[Mention]) -> str:
        """Whose these items are in the offer on the table, if they are one side's."""
        if self._standing is None or not all(mention.item for mention in bundle):
            return ""
        amounts = {m.item: self._amount(m, m.item, SPEAKER, False) for m in bundle}
        shares = self._standing, self._context.mirror(self._standing)
        return " ".join(str(amounts.items() <= share.items()) for share in shares)

    def _link(self, at: int, owner: int, following: int) -> int:
        """The part for two neighbouring bundles' owners, and the words between them."""
        unclaimed = (owner, following).count(NEITHER)
        if (label := f"link {unclaimed} {owner == following}", at) not in self._placed:
            between = self._words[self._bundles[at][-1].last + 1 : self._bundles[at + 1][0].first]
            tags = [word.tag for word in between if word.tag != "FILLER"]
            self._placed[label, at] = self.candidates.part(label, encoded([*tags, f"={' '.join(tags[:4])}"]))
        return self._placed[label, at]


@lru_cache(20_000)
def _filling_part(
    way: str,
    sides: Owners,
    left_out: int,
    same: bool,
    notes: tuple[str, ...],
    shape: tuple[str, ...],
    mass: bool,
) -> list[int]:
    """The part for the way in which the items that are left out are filled in."""
    facts = [f"left out:{left_out}", f"same:{same}", *notes, *shape]
    features = [
        *notes,
        str(sides),
        way,
        *(f"{way} {each} {fact}" for each in (sides, mass) for fact in facts),
    ]
    return hashed("filling", encoded(features))


@lru_cache(20_000)
def _share_part(
    kept: Counts, known: tuple[tuple[str, Counts], ...], total: int, mass: bool, ruled_act: str, answers: str
) -> list[int]:
    """The part for an offer as a whole: how it lies to the rules' reading and to the offers before it."""
    part = round(9 * sum(kept) / max(total, 1))
    features = [f"keeps:{part}", f"keeps:{part} {mass}", f"{sorted(kept)} of {total}", f"answers:{answers}"]
    for name, other in known:
        steps = min(sum(abs(a - b) for a, b in zip(kept, other, strict=True)), 5)
        features += [f"{name}:{steps}", f"{name} gain:{max(min(sum(kept) - sum(other), 2), -2)}"]
        features += [f"{name} {each}" for each in (ruled_act, answers, mass) if not steps]
    return hashed("share", encoded(features))
