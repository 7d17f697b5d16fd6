"""Joins the words of each amount into one, however it was written."""

import re

from .currencies import ALL_MARKS
from .numbers import read_amount, readings
from .phrases import UP_TO_TWELVE, Word, expand

_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_PARTS = {"and a half": 0.5, "\u00bd": 0.5, "and a quarter": 0.25, "\u00bc": 0.25, "\u00be": 0.75}
_SHARES = {0.5: "half of? a?", 0.25: "a? quarter of? a?", 0.75: "three quarters of a"}
_WHOLES = {"thousand": 1e3, "grand": 1e3, "million": 1e6, "mil": 1e6}
_SPELT = {
    **{word: n for n, word in enumerate(UP_TO_TWELVE + _TEENS)},
    **{word: 10 * n for n, word in enumerate(_TENS, 2)},
    **{f"{a}{word}": n for a in ("", "a ") for word, n in (("fiver", 5), ("tenner", 10))},
    **dict.fromkeys(expand("a? couple of? hundred"), 200),
    **dict.fromkeys(expand("a? couple of? thousand/grand"), 2000),
    **{f"{part} {n}": x * _WHOLES[n] for x in _SHARES for part in expand(_SHARES[x]) for n in _WHOLES},
    "fourty": 40,
}
_TIMES = {
    "dozen": 12,
    **dict.fromkeys(("hundred", "hundo", "hundy"), 100),
    **dict.fromkeys(("k", "grand", "thousand", "thou", "gs"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("million", "mil", "mill", "mio", "mln"), 1e6),
    **dict.fromkeys(("crore", "crores", "cr"), 1e7),
    **dict.fromkeys(("billion", "bn"), 1e9),
}
_TIMES_OR_UNITS = {"g": 1e3, "l": 1e5, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9}
NUMBER_WORDS = (
    dict.fromkeys(ALL_MARKS, Word("CURRENCY"))
    | {"\u00a2": Word("CENT")}
    | {word: Word("SPELT", number=n) for word, n in (_SPELT | _PARTS).items()}
    | {word: Word("TIMES", number=n) for word, n in _TIMES.items()}
)
_CENTS = ("cent", "cents", "ct", "c", "\u00a2", "p", "pence")
_GROUP = re.compile(r"\d{3}([.,]\d\d?)?")
_MINUS = re.compile(r"(^|[\s$(])-[^\w\s]?$")
_LARGEST = 1e15  # a longer run of digits is an id
_COUNTED = "UNIT", "UNKNOWN", "PERCENT"  # tags that show the number before them counts something else
_LONGEST = 12  # words in a number
_NOTHING = Word("")


def exact(number: float) -> float:
    """A result of arithmetic on decimals, without the error of binary fractions."""
    return float(f"{number:.13g}")


def in_digits(token: str) -> Word:
    """Return the `Word` for a token of digits and separators. 1.750 may be thousands or a decimal."""
    if re.fullmatch(r"\d\d?(,\d\d)+,\d{3}(\.\d\d?)?", token):  # in lakhs
        token = token.replace(",", "")
    if (amount := read_amount(token)) is None or amount >= _LARGEST:
        return Word("UNKNOWN")
    return Word("NUMBER", number=amount, others=tuple({*readings(token).values()} - {amount}))


def with_amounts(words: list[Word], text: str) -> list[Word]:
    """Merge each amount's words into one. With a currency it is tagged MONEY, with the mark as `item`."""
    joined: list[Word] = []
    at, padded = 0, [*words, *[_NOTHING] * 3]
    while at < len(words):
        signed = bool(joined) and joined[-1].tag == "CURRENCY" and len(joined[-1].text) <= 3
        if (end := _end_of_number(padded, at, signed)) == at:
            joined.append(words[at]._replace(tag="YES") if words[at].text == "k" else words[at])
            at += 1
            continue
        first, (number, *others) = words[at], map(exact, _values(words[at:end]))
        amount = Word("NUMBER", first.text, first.start, words[end - 1].end, "", False, number, tuple(others))
        if first.tag == "NUMBER" and re.search(r"(^|[^\w.])\.$", text[max(first.start - 2, 0) : first.start]):
            amount = amount._replace(others=(exact(number / 10 ** len(first.text)),))  # ".50"
        if signed:
            amount = amount._replace(tag="MONEY", item=joined[-1].text, start=joined.pop().start)
        amount, at = _with_currency(amount, padded, end)
        if _MINUS.search(text, max(first.start - 3, 0), first.start):
            amount = amount._replace(number=-amount.number, others=())
        joined.append(amount)
    return joined


def _with_currency(amount: Word, words: list[Word], at: int) -> tuple[Word, int]:
    """Attach any currency and cents that follow at `at`. Return the amount, and where it ends."""
    at += words[at].text in ("euro", "us") and words[at + 1].text in _CENTS
    if words[at].text in _CENTS and amount.tag == "NUMBER":
        return amount._replace(tag="MONEY", end=words[at].end, number=exact(amount.number / 100)), at + 1
    # In "2 $50 cards" the sign belongs to the next number, and in "24€50" it is a point.
    while words[at].tag == "CURRENCY":
        if (is_point := _touches(words[at], words[at + 1])) and words[at].start > amount.end:
            break
        marks = f"{amount.item} {words[at].text}".strip()
        amount, at = amount._replace(tag="MONEY", item=marks, end=words[at].end), at + 1
        start = at + (words[at].text == "and")
        end = _end_of_number(words, start, False)
        unit, following = words[end].text in _CENTS, words[end].tag
        is_spelt = words[at].tag == "SPELT" and following not in _COUNTED
        closes = start == at and (is_point or is_spelt or following in ("STOP", "QUESTION", ""))
        if end > start and (unit or closes) and (cents := _values(words[start:end])[0]) < 100:
            at = end + unit  # "twelve dollars fifty"
            return amount._replace(end=words[at - 1].end, number=exact(amount.number + cents / 100)), at
    return amount, at


def _end_of_number(words: list[Word], at: int, signed: bool) -> int:
    """Where the number that starts at `at` ends, as in "2 grand" or "a hundred and twenty-five"."""
    first = words[at]
    counted = words[at + 1].tag == "TIMES" or words[at + 1].text in ("buck", "dollar", "quid", "euro", "cent")
    opens = first.text in ("hundred", "thousand", "hundo") or (first.text in ("a", "even") and counted)
    if not (first.tag in ("NUMBER", "SPELT") or opens):
        return at
    for end in range(at + 1, at + _LONGEST):
        last, word, following = words[end - 1 : end + 2]
        ends_there = following.tag and words[end + 2].tag not in _COUNTED
        joins = word.text == "and" or (word.text == "," and words[end + 2].text == "hundred")
        adds = last.tag == "TIMES" and 0 < following.number < last.number and joins
        splits = signed and word.text == "," and last.number < 100 and _GROUP.fullmatch(following.text)
        in_groups = last.tag == "NUMBER" and len(last.text) <= 3 and word.start == last.end + 1
        # In "1k5" the 5 ends the number, and in "5k 2 weeks" the 2 counts something else.
        is_rest = _touches(last, word) or (last.text != "k" and following.tag not in ("UNIT", "PERCENT"))
        if not (
            word.tag == "TIMES"
            or (word.text in _TIMES_OR_UNITS and (word.start == last.end or signed))
            or (word.tag == "SPELT" and (last.tag != "NUMBER" or word.text in _PARTS) and last.text != "k")
            or (word.text == "point" and following.tag == last.tag == "SPELT")
            or (adds and ends_there)
            or splits  # "$4, 200"
            or (in_groups and _GROUP.fullmatch(word.text))  # "1 750"
            or (word.tag == "NUMBER" and last.text in ("and", ","))
            or (word.tag == "NUMBER" and last.tag == "TIMES" and word.number < last.number and is_rest)
            or (last.text in _TENS and word.tag == "NUMBER" and word.number < 10 and is_rest)
        ):
            break
    return end


def _touches(word: Word, number: Word) -> bool:
    return number.tag == "NUMBER" and number.start == word.end


def _values(words: list[Word]) -> list[float]:
    """Return the likeliest value of a number's words, followed by any other possible values."""
    total, group, place = 0.0, 0.0, 1.0  # `place` is that of the next digit, after "point"
    parts = [word for word in words if word.text not in ("a", "even", "and", ",")]
    others = list(words[0].others)
    for at, word in enumerate(parts):
        last = parts[at - 1] if at else _NOTHING
        if times := word.number if word.tag == "TIMES" else _TIMES_OR_UNITS.get(word.text):
            others = [each * times for each in others] + [group] * (word.tag != "TIMES")
            group, place = (group or 1) * times, 1
            if times > 100:
                total, group = total + group, 0
        elif word.text == "point":
            place = 0.1
        elif place < 1:
            place /= 10 ** (word.number >= 10)
            group, place = group + word.number * place, place / (10 if word.number < 20 else 1)
        elif word.text in _PARTS and last.tag == "TIMES":  # "a grand and a half"
            group += last.number * word.number
        elif word.tag == last.tag == "NUMBER":
            group, others = 1000 * group + word.number, [word.number, group]
        elif word.tag == "NUMBER" and last.text == "k":  # "1k5"
            group += 1000 * word.number / 10 ** len(word.text)
        elif group % 100 and (word.number >= 10 or last.text == "zero"):  # "two fifty"
            rest, scale = _values(parts[at:])[0], max(each.number for each in parts[at:])
            return [total + group * (100 if scale < 1000 else 100 * scale) + rest, total + group + rest / 100]
        else:  # "twelve five" may be 12,500
            others += [1000 * group + 100 * word.number] * (0 < group < 100 and 1 <= word.number < 10)
            group += word.number
    return [total + group, *others] if parts else [1]
