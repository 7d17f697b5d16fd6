"""Random situations in which a made-up message is written, and the slots that they fill."""

from random import Random
from typing import Any

from nego_offline.core.context import Context
from nego_offline.core.turn import CONFIRM, Turn
from nego_offline.games.division.game import DivisionContext, Share
from nego_offline.games.division.language.lexicon import forms, is_mass
from nego_offline.games.price.game import PriceContext
from nego_offline.games.terms.outline import Outline, Term, TermsContext
from nego_offline.language.phrases import UP_TO_TWELVE

WRITER, OTHER = 1, 0
ANSWERED = ("offer", "greeting", "confirm", "accept")  # the occasions on which the other side's offer stands
LAST_WORDS = {
    "ask": ("talk", "ask", "What would you like to know?"),
    "inform": ("talk", "inform", "I have had a long week."),
    "reject": ("reject", "refuse", "No."),
    "confirm": ("talk", CONFIRM, "Do you mean that?"),
}


class Unfit(Exception):
    """A line has a slot that the situation cannot fill."""


class Situation:
    """A dialogue so far, and the `offer` that the next message makes if it makes one."""

    context: Any
    offer: Any

    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def play(self, context: Context, own: Any, theirs: Any, occasion: str) -> None:
        """Set the context, after some of the writer's offer and the other side's."""

        def offered(speaker: int, offer: Any, text: str = "") -> Turn:
            return Turn(speaker, text + self.words_of(offer), "propose", "propose", offer)

        turns = []
        if occasion in ("accept", "reject"):
            turns = [offered(OTHER, theirs)] * self.rng.randint(0, 1)
            turns.append(offered(WRITER, context.mirror(theirs) if occasion == "accept" else own))
        elif occasion != "nothing":
            turns = [offered(WRITER, own)] * (occasion != "greeting" and self.rng.random() < 0.6)
            if occasion in ANSWERED or self.rng.random() < 0.4:
                turns.append(offered(OTHER, theirs, "Hello. " if occasion == "greeting" else ""))
        if occasion == "accept":
            turns = [offered(OTHER, theirs), turns[-1], Turn(OTHER, "Deal.", "accept", "agree")]
        elif occasion in LAST_WORDS:
            act, intent, text = LAST_WORDS[occasion]
            turns.append(Turn(OTHER, text, act, intent))
        for turn in turns:
            context = context.after(turn)
        self.context = context

    def words_of(self, offer: Any) -> str:
        """As much of an earlier offer's words as bears on the next message."""
        return ""

    def fill(self, name: str) -> str:
        if name == "noise":
            return "".join(self.rng.choices("abcdfghjklmnpqrstvwxzz", k=self.rng.randint(3, 9)))
        return self.slot(name)

    def slot(self, name: str) -> str:
        raise NotImplementedError


def require(fits: object) -> None:
    if not fits:
        raise Unfit


class Sale(Situation):
    def __init__(self, occasion: str, rng: Random) -> None:
        super().__init__(rng)
        self.step = rng.choice([1, 1, 5, 5, 5, 10, 50, 100, 1000])
        steps, self.selling = rng.randint(20, 70), rng.random() < 0.4
        listing, ask = steps * self.step, rng.choice([steps, rng.randint(steps * 4 // 5, steps)]) * self.step
        bid = rng.randint(steps * 2 // 5, steps * 2 // 3) * self.step
        own, theirs = (ask, bid) if self.selling else (bid, ask)
        self.play(
            PriceContext(float(listing), WRITER if self.selling else OTHER),
            float(own),
            float(theirs),
            occasion,
        )
        self.offer = float(rng.randrange(bid + self.step, ask, self.step))
        if (luck := rng.random()) < (
            0.5 if self.selling and self.context.offers == (None, None) else 0.08
        ):  # people repeat themselves, open at the listing, and go astray
            self.offer = self.context.position(WRITER) or self.offer
        elif luck > 0.85:
            self.offer = float(max(round(steps * 3 ** rng.uniform(-2.5, 1.3)), 1) * self.step)
        self.style = rng.choice(["${}", "${}", "${}", "{}", "{}", "{}", "{}$", "{} dollars", "{} bucks"])

    def slot(self, name: str) -> str:
        context, rng = self.context, self.rng
        listing, asking, bid = context.listing, context.asking, context.bid
        if name in ("buyer", "seller"):
            require(self.selling == (name == "seller"))
            return ""
        if name in ("middle", "half", "full"):
            require(name != "middle" or (bid and bid != asking))
            self.offer = {"middle": ((bid or 0) + asking) / 2, "half": listing / 2, "full": listing}[name]
            return ""
        if name == "between":
            self.offer = (self.offer + asking) / 2
            return ""
        if name == "fraction":
            words, part = rng.choice([("half", 1 / 2), ("three quarters", 3 / 4), ("two thirds", 2 / 3)])
            self.offer = round(asking * part, 2)
            return words
        if name.startswith("per cent"):
            share = rng.choice([5, 10, 15, 20, 25, 30, 40])
            self.offer = round((asking if name.endswith("ask") else listing) * (1 - share / 100), 2)
            return str(100 - share if name == "per cent of" else share)
        if name == "short":
            require(context.last and context.last.offer and self.offer % 100 == 0)
            require(max(bid or listing / 2, 3000) <= self.offer <= min(asking, 9900))
            return f"{self.offer / rng.choice([100, 1000]):g}"
        likely = rng.choice(
            [n for n in range(int(0.5 * listing), int(1.1 * listing), self.step) if n != self.offer]
        )
        small = self.step * rng.randint(1, 5)
        plain = {
            "bare": likely,
            "small bare": 5 * rng.randint(2, 9),
            "count": rng.randint(2, 9),
            "clock": likely if 100 <= likely < 2400 else 100 * rng.randint(1, 12) + 30,
            "year": rng.randint(1995, 2024),
        }
        if name in plain:
            return str(plain[name])
        changes = {"down": asking - self.offer, "off": listing - self.offer, "up": bid and self.offer - bid}
        amounts = {
            "p": self.offer,
            "theirs": context.offers[OTHER],
            "own": context.offers[WRITER],
            "list": listing,
        }
        amounts |= {
            "n": likely,
            "big": int(listing) * rng.choice([2, 3, 10]) - small,
            "small": small,
        } | changes
        amounts |= {"low": 2 * self.offer - asking, "high": asking, "asking": asking}
        require((amount := amounts[name] or 0) > 0 and (name not in changes or amount < 0.45 * listing))
        require(name != "n" or amount not in context.offers)
        return self.style.format(f"{amount:.2f}".removesuffix(".00"))


COUNTED = "apple chair lamp ticket", "blanket pen plate coin"
UNCOUNTED = "rice fuel coffee rope", "timber juice cheese medicine"


class Division(Situation):
    def __init__(self, occasion: str, rng: Random) -> None:
        super().__init__(rng)
        uncounted = rng.random() < 0.5
        items = rng.choice(UNCOUNTED if uncounted else COUNTED).split()[: rng.choice([2, 3, 3, 3, 3, 3, 4])]
        self.counts = {
            item: rng.choice([3, 3, 3, 3, 2, 4, 5] if uncounted else [1, 1, 2, 2, 3, 4]) for item in items
        }
        self.uncounted, self.zeros, self.style = uncounted, rng.random() < 0.12, rng.random()
        self.item, context, theirs = rng.choice(items), DivisionContext(self.counts), self._share()
        own = self._share(context.mirror(theirs))
        self.play(context, own, theirs, occasion)
        self.offer = dict(own) if rng.random() < 0.08 else self._share(self.context.standing(WRITER))

    def words_of(self, offer: Any) -> str:
        """Talk of things that are not counted in ones often settles one of them at a time."""
        named = [item for item in offer if offer[item] or self.uncounted]
        return " and ".join(f"{offer[i]} {i}" for i in named if i != self.item or self.rng.random() < 0.6)

    def _share(self, near: Share | None = None) -> Share:
        """A share that leaves both sides something. It is seldom lopsided, and mostly `near` another."""
        while True:
            share = {item: self.rng.randint(0, count) for item, count in self.counts.items()}
            part, steps = (
                sum(share.values()) / sum(self.counts.values()),
                sum(abs(share[item] - n) for item, n in (near or {}).items()),
            )
            liking = max(1.1 - (5 if self.uncounted else 2) * abs(part - 0.55), 0.02) * 0.7**steps
            if 0 < part < 1 and share != near and self.rng.random() < liking:
                return share

    def _one_item(self, name: str) -> str:
        """Make the offer the one on the table with one item divided anew, and name a part of that."""
        require((standing := self.context.standing(WRITER)) and self.uncounted)
        amount = self.offer[self.item]
        self.offer = standing | {self.item: amount}
        require(
            amount != standing[self.item] and 0.3 < sum(self.offer.values()) / sum(self.counts.values()) < 0.8
        )
        require(amount := amount if name in ("one mine", "my number") else self.counts[self.item] - amount)
        return (
            self._amount(self.item, amount)
            if name.startswith("one")
            else self.rng.choice([str(amount), UP_TO_TWELVE[amount]])
        )

    def _amount(self, item: str, amount: int) -> str:
        rng, count, (one, many) = self.rng, self.counts[item], forms(item)
        noun = item if is_mass(item) and rng.random() < 0.85 else one if amount == 1 else many
        number = str(amount) if self.style < 0.65 else UP_TO_TWELVE[amount]
        ways = [f"{number} {noun}"] * 8
        if is_mass(item):
            ways += [
                f"{number} {each}" for each in (f"packs of {item}", f"{item} packages", f"of the {item}")
            ]
            ways += [f"{number} {rng.choice(['extra', 'additional'])} {item}"]
            ways += [f"{rng.choice(['most', 'the majority'])} of the {item}"] * (
                amount == count // 2 + 1 < count
            )
        if amount == count:
            whole = [f"the {noun}"] * 2 + [
                f"all the {noun}",
                f"all of the {noun}",
                f"all {number} {noun}",
                f"all {noun}",
            ]
            ways += 4 * (whole[: 2 if count == 1 else None] + [noun] * (not is_mass(item)))
            ways += [f"both {noun}"] * 5 * (count == 2) + [f"the {one}"] * (count > 1)
        elif amount == 1:
            ways += [f"a {one}"] * (1 if is_mass(item) else 5) + [
                f"one of the {item if is_mass(item) else many}"
            ]
        return rng.choice(ways if amount else [f"0 {noun}", f"no {noun}"])

    def _listed(self, share: Share) -> str:
        named = [self._amount(item, amount) for item, amount in share.items() if amount or self.zeros]
        require(any(share.values()))
        if (
            self.uncounted
            and len(amounts := {n for n in share.values() if n}) == 1
            and self.rng.random() < 0.2
        ):
            return f"{amounts.pop()} packs of {' and '.join(item for item in share if share[item])}"
        self.rng.shuffle(named)
        last = self.rng.choice([" and ", " and ", " and ", ", and ", ", ", " ", " plus ", " & "])
        return last.join(
            filter(None, [self.rng.choice([", ", ", ", " and ", " "]).join(named[:-1]), named[-1]])
        )

    def _by_item(self) -> str:
        said = []
        for item, own in self.offer.items():
            mine, yours = self._amount(item, own), self._amount(item, other := self.counts[item] - own)
            if own and other:
                ways = [f"{mine} for me and {other} for you", f"{yours} for you and {own} for me"]
                ways += [
                    f"I get {mine} and you get {other}",
                    f"you take {yours} and I take {mine}",
                    f"I keep {mine}",
                ]
            else:
                ways = (
                    [f"{mine} for me", f"{mine} to me", f"I take {mine}"]
                    if own
                    else [f"{yours} to you", f"you can have {yours}"]
                )
            said.append(self.rng.choice(ways))
        return self.rng.choice([", ", ". ", ", and "]).join(said)

    def _changed(self, name: str) -> str:
        """Make the offer the one on the table, with one more of an item for a side, and name that."""
        require(standing := self.context.standing(WRITER))
        gaining = name in ("gain", "at least", "swap in")
        base = self.offer if name == "swap in" else standing
        held = base if gaining else self.context.mirror(base)
        require(
            open_items := [
                item for item in held if held[item] < self.counts[item] and base[item] == standing[item]
            ]
        )
        item = self.rng.choice(open_items)
        one, many = (item, item) if is_mass(item) else forms(item)
        self.offer = base | {item: base[item] + (1 if gaining else -1)}
        if name == "at least":
            return f"{held[item] + 1} {many if held[item] else one}"
        if held[item]:
            return self.rng.choice([f"one more {one}", f"1 more {one}", f"another {one}", f"an extra {one}"])
        return (
            f"the {one}"
            if self.counts[item] == 1
            else self.rng.choice([f"one {one}", f"a {one}", f"one of the {many}", f"1 {one}"])
        )

    def slot(self, name: str) -> str:
        rng, counts, mirror = self.rng, self.counts, self.context.mirror
        if name in ("gain", "loss", "at least", "swap out", "swap in"):
            return self._changed(name)
        if name in ("one mine", "one yours", "my number", "their number"):
            return self._one_item(name)
        if name == "asked topic":
            self.context = self.context.after(Turn(OTHER, f"What about the {self.item}?", "talk", "ask"))
            return ""
        if name in ("all", "none"):
            self.offer = {item: count * (name == "all") for item, count in counts.items()}
            return ""
        if name == "first":
            self.offer = mirror(self.context.openings[OTHER])
            self.context = self.context.after(Turn(OTHER, "", "propose", "counter", self._share()))
            return ""
        if name == "table":
            joint = rng.choice([": ", " - ", " = ", " x", " "])
            return ", ".join(f"{forms(item)[rng.random() < 0.6]}{joint}{n}" for item, n in self.offer.items())
        if name == "uncounted":
            require(self.uncounted)
            return ""
        if name == "topic":
            return self.item
        if name in ("first of mine", "more of mine"):
            return self._listed(
                {i: n for i, n in self.offer.items() if (i == self.item) == name.startswith("first")}
            )
        if name in ("my share", "your share", "my item", "their item"):
            require(offered := self.context.offered_to(WRITER))
            share = offered if name.startswith("my") else mirror(offered)
            return (
                self._listed(share) if name.endswith("share") else self._noun([i for i in share if share[i]])
            )
        if name in ("item", "mass", "unwanted"):
            kinds = {
                "mass": list(filter(is_mass, counts)),
                "unwanted": [i for i in counts if not self.offer[i]],
            }
            return "the " * (name == "unwanted") + self._noun(kinds.get(name, list(counts)))
        if name.startswith("part of"):
            require((standing := self.context.standing(WRITER)) and len(counts) > 2)
            self.offer[self.item] = standing[self.item]
            share = self.offer if name.endswith("mine") else mirror(self.offer)
            return self._listed({item: amount for item, amount in share.items() if item != self.item})
        if name in ("all mine", "all yours", "each", "halved"):
            require(len(counts) == 3 and counts[(items := list(counts))[1]] == 2)
            self.offer = dict(zip(items, (counts[items[0]], 1, 0), strict=True))
            whole = {"all mine": items[0], "all yours": items[2]}.get(name)
            halves = f"one {items[1]} each" if name == "each" else self._noun(items[1:2])
            return self._amount(whole, counts[whole]) if whole else halves
        if name in ("count", "by item"):
            return str(rng.randint(2, 6)) if name == "count" else self._by_item()
        shares = {
            "mine": self.offer,
            "yours": mirror(self.offer),
            "other": self._share(),
            "everything": counts,
        }
        return self._listed(shares[name])

    def _noun(self, items: list[str]) -> str:
        require(items)
        return item if is_mass(item := self.rng.choice(items)) else forms(item)[self.counts[item] > 1]


CONTRACT = Outline(
    (
        Term("price", tuple(range(400, 900, 25)), 25, "$"),
        Term("delivery", tuple(range(2, 9)), 1, "weeks"),
        Term("colour", ("red", "green", "silver")),
    ),
    ((0,), (1,), (2,)),
)


class Contract(Situation):
    def __init__(self, occasion: str, rng: Random) -> None:
        super().__init__(rng)
        own, self.offer = (CONTRACT.package(number) for number in rng.sample(range(420), 2))
        self.play(TermsContext(CONTRACT), own, self.offer, occasion)

    def slot(self, name: str) -> str:
        term = self.rng.choice(CONTRACT.terms)
        if name == "package":
            values = ", ".join(each.show(self.offer[each.name]) for each in CONTRACT.terms)
            return self.rng.choice([values, CONTRACT.describe(self.offer)])
        return term.label if name == "term" else term.show(self.offer[term.name])


SITUATIONS = {"price": Sale, "division": Division, "terms": Contract}
