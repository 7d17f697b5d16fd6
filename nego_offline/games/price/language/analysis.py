"""The prices that a message in a sale might offer, each with its features."""

import math
import re
from collections.abc import Iterator

from ....language.amounts import exact
from ....language.analysis import MOVE, Analysis, Outcome, offering
from ....language.currencies import marks_of
from ....language.phrases import AMOUNTS, UP_TO_TWELVE, Word, tags_of
from ....language.pipeline import Vocabulary
from ....language.scorer import hashed
from ...bargaining.vocabulary import PHRASES
from ..game import PriceContext

VOCABULARY = Vocabulary(PHRASES)
_IMPLYING = "MIDDLE", "FULL", "HALF"  # tags that stand for a price
_MOVING = {"OFF", "EXTRA", "BOUND", "HAGGLE"}
_FRACTIONS = {"half": 1 / 2, "quarters": 3 / 4, "thirds": 2 / 3}
_HIGHEST = 1e12
_LOT = re.compile(r"(?:set|lot|pack|box|bundle|pair) of (\w+)|\b(pair) of|^(\d+) ?x\b", re.IGNORECASE)
_EACH = r"\W*(?:each|apiece|a piece|per (?!month|week|day|year|night)|an? (?:{nouns})s?\b)"
_PART = (
    r"\b(?:for|need|want|take|just|only) (?:the )?{count}\b(?! ?[\w%])"
    r"|(?:^|(?:get|have|take|do|buy|about) ){count} for\b"
    r"|\b{count} (?:of (?:them|those|these)|(?:of the )?(?:{nouns})s?)\b"
)
_COUNTS = {word: number for number, word in enumerate(UP_TO_TWELVE)} | {"pair": 2, "both": 2}


def _lot_size(context: PriceContext) -> int:
    """How many things the listing is for, by a fact or its title."""
    stated = [fact.split()[:1] for topic, fact in context.facts.items() if topic.lower() == "quantity"]
    words = (word.lower() for found in (*stated, *_LOT.findall(context.title)) for word in found)
    return next((int(n) if n.isdecimal() else _COUNTS[n] for n in words if n.isdecimal() or n in _COUNTS), 1)


class SaleAnalysis(Analysis):
    game, sure = "sale", 0.6
    context: PriceContext

    @classmethod
    def vocabulary(cls, context: PriceContext) -> Vocabulary:
        return VOCABULARY

    def placeholders(self) -> dict[int, str]:
        self._lot, nouns = _lot_size(self.context), re.findall(r"[a-z]{3,}", self.context.title.lower())
        self._nouns = "|".join(noun.removesuffix("s") for noun in ["piece", *nouns])
        return {at: self._kind(word) for at, word in enumerate(self.words) if word.tag in AMOUNTS}

    def _kind(self, word: Word) -> str:
        if self._is_foreign(word):
            return "#foreign"
        if word.tag == "NUMBER" and 0 <= word.number < min(10, 0.2 * self.context.listing):
            return "#one" if word.number == 1 else "#count"
        return self._relation(self._number(word))

    def objection(self, offer: float) -> range | None:
        """A price in another currency, or for another number of things than are listed."""
        places = [at for at, word in enumerate(self.words) if self._is_foreign(word) and word.number == offer]
        listed = re.findall(r"\w+", self.context.title.lower().replace(" and ", " 2 "))
        own = {0, self._lot, offer, *(int(n) if n.isdecimal() else _COUNTS.get(n) for n in listed)}
        counts = "|".join(f"{n}|{word}" for word, n in _COUNTS.items() if n not in own and n < 10)
        part = re.search(_PART.format(count=f"(?:{counts})", nouns=self._nouns), self.message.text.lower())
        places += [at for at, word in enumerate(self.words) if part and word.end > part.start()]
        return next((self.clause_of(range(at, at + 1)) for at in places), None)

    def is_doubtful(self, move: Outcome) -> bool:
        return move[1] is not None and move[1] < 0.002 * self.context.listing

    def add_offers(self) -> None:
        context, part = self.context, self.candidates.part
        places = [at for at, word in enumerate(self.words) if word.tag in (*AMOUNTS, *_IMPLYING)]
        rivals = {self.words[at].number for at in places if self.tags[at] == "#new"}
        role, opens = context.role(self.speaker), context.offers[self.speaker] is None
        self.whole += [f"has:{self.tags[at]}" for at in places]
        for at in places:
            word, span = self.words[at], range(at, at + 1)
            form = [word.tag, f"year:{bool(re.fullmatch(r'19[5-9].|20[0-3].', word.text))}"]
            form += [f"in title:{word.text in context.title.split()}", f"spelt:{word.text[0].isalpha()}"]
            near = tags_of(self.words[max(at - 4, 0) : at + 4])
            form += [*(f"near:{tag}" for tag in sorted(near)), f"moves:{bool(near & _MOVING)}"]
            for label, way, price in self._prices(at):
                if not 0 < (price := round(price, 2)) <= _HIGHEST:
                    continue
                relation = self._relation(price)
                facts = [relation, f"{relation} {role} {opens}", self._place(price), *form]
                facts += [f"{relation} among {min(len(rivals - {price}), 2)}"]
                facts += [f"last:{at == places[-1]} {len(rivals) > 1}"]
                facts += [f"size:{round(2 * math.log(price / context.listing))} {word.tag}"]
                facts += [f"{way} {fact}" for fact in facts] + [f"answers:{self.answers}", f"{way} {role}"]
                parts = [part(label, self.wording(span), span), part("price", hashed(facts))]
                lists = relation == "#listing" and not (opens and role == "seller")
                if way != label or lists or relation in ("#theirs", "#own"):
                    parts.append(part(relation if way == label else way, self.wording(span), span))
                self.candidates.add(MOVE, offering(price), *parts)
        for clause, said, _ in self.described if context.bid and context.bid != context.asking else ():
            middle = round((context.bid + context.asking) / 2, 2)  # type: ignore[operator]
            self.candidates.add(MOVE, offering(middle), part("halfway", said, clause.span))

    def _prices(self, at: int) -> Iterator[tuple[str, str, float]]:
        """The prices that a word could stand for, each with its role and how it is worked out."""
        word, context = self.words[at], self.context
        asking, bid, listing = context.asking, context.bid, context.listing
        if word.tag not in AMOUNTS:
            middle = (bid + asking) / 2 if bid else 0
            yield "implied", word.tag, {"MIDDLE": middle, "FULL": listing, "HALF": listing / 2}[word.tag]
            yield "implied", "of the ask", asking / 2 * (word.tag == "HALF" and asking != listing)
            return
        amount = self._number(word)
        before, after = self.words[max(at - 4, 0) : at], [*self.words[at + 1 : at + 5], Word("")]
        second = next((each.number for each in after if each.tag in AMOUNTS), 0)
        if after[0].tag == "PERCENT":
            yield "less", "of the ask", asking * (1 - amount / 100)
            yield "less", "of the listing", listing * (1 - amount / 100) * (asking != listing)
            yield "more", "on the bid", (bid or 0) * (1 + amount / 100)
            yield "implied", "a part of", listing * amount / 100
            return
        yield "said", "said", amount
        values = {word.number, *word.others}
        yield from (("said", "otherwise", other) for other in values - {amount} if amount in values)
        if second and "between" in (each.text for each in before):
            yield "implied", "between", (amount + second) / 2
        if second and after[0].text in ("minus", "less", "-"):
            yield "implied", "minus", amount - second
        for fraction in _FRACTIONS.keys() & {each.text.split(" ")[0] for each in before}:
            yield "implied", "a part of", amount * _FRACTIONS[fraction]
        if amount > 1:  # over a dear item, "make it 5.8" and "make it 58" both mean 5,800
            whole, least = (exact(amount * scale) for scale in (1000, 100)), max(bid or listing / 2, 200)
            yield from (("said", "shortened", each) for each in whole if least <= each <= asking)
        if 0 < amount < 0.4 * listing:
            yield "less", "of the ask", asking - amount
            yield "less", "of the listing", (listing - amount) * (asking != listing)
            yield "more", "on the bid", bid + amount if bid else 0

    def _number(self, word: Word) -> float:
        """Of an amount's values, the one that is likeliest a price here."""
        if self._lot > 1 and re.match(_EACH.format(nouns=self._nouns), self.message.text[word.end :].lower()):
            return exact(word.number * self._lot)
        if not word.others or word.number <= 0:
            return word.number
        values = filter(None, (word.number, *word.others))
        return min(values, key=lambda value: abs(math.log(value / self.context.listing)))

    def _is_foreign(self, word: Word) -> bool:
        return word.tag == "MONEY" and not marks_of(self.context.currency).issuperset(word.item.split())

    def _relation(self, price: float) -> str:
        context, listing = self.context, self.context.listing
        own, theirs = context.offers[self.speaker], context.acceptable(self.speaker)
        size = "#small" if price < 0.35 * listing else "#new" if price < 2 * listing else "#large"
        return {listing: "#listing", own: "#own", theirs: "#theirs"}.get(price, size)

    def _place(self, price: float) -> str:
        """Where a price lies among the two sides' positions."""
        context = self.context
        place = "over" if price > context.asking else "between" if price >= (context.bid or 0) else "under"
        unsaid = f"{context.bid is None} {context.offers[context.seller] is None}"
        return f"{place} {context.role(self.speaker)} {unsaid}"
