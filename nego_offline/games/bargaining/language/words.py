"""Turns a message into tagged words, with each number as one word, however it was written."""

import math
import re
from functools import cache, lru_cache

from ....language.clauses import is_too_dense
from ....language.numbers import read_amount
from ....language.phrases import (
    APOSTROPHES,
    LETTERS,
    MARKS,
    MAX_MESSAGE,
    MOST_TOKENS,
    PLAIN,
    UNKNOWN,
    PhraseTagger,
    Word,
    unslipped,
)
from .currencies import ALL_MARKS, SIGNS, marks_of
from .lexicon import FRACTIONS, MULTIPLIERS, PHRASES, SHORT_MULTIPLIERS, SMALL_NUMBERS

_TOKEN = re.compile(
    r"(?:\d{3}-)?\d{3}-\d{4}\b|\d{3}\)? \d{3}[ -]\d{4}\b"  # a telephone number
    rf"|(?<![^\s$(])-[{SIGNS}]?\d[\d,.]*"  # a negative one
    r"|\d{1,3}(?:['`_\u2019]\d{3})+(?:[.,]\d\d?)?(?!\d)"
    rf"|(?<![^\s({SIGNS}])\.\d+|\d+(?:[,.:/]\d+)*"
    rf"|{LETTERS}|[.!?;:,+\n{SIGNS}\u00a2%\U0001f44d\U0001f44c\U0001f91d\u2705-]|(?<=\d)\""
)
_LARGEST = 1e15  # a longer run of digits is an id
_NUMERIC = ("NUMBER", "SPELT", "TIMES")
_AMOUNTS = {*_NUMERIC, "NEGATIVE", "MIDDLE", "FULL", "HALF"}
_GROUP = re.compile(r"\d{3}([.,]\d\d?)?")
_CENTS = ("cent", "cents", "c", "\u00a2", "p", "pence")


@lru_cache(maxsize=64)
def tag_words(text: str, listing: float, currency: str = "$") -> list[Word]:
    """Tag a message's words. A number is MONEY if it has a currency, whose mark is then its `item`.

    `listing` tells 12.50 from 1,250. A message that is too long to read has no words.
    """
    words = _tagged(text, currency)
    joined: list[Word] = []
    at = 0
    while at < len(words):
        end = _end_of_number(words, at, listing)
        if end == at:
            joined.append(words[at]._replace(tag="YES") if words[at].text == "k" else words[at])
            at += 1
            continue
        tag = "MONEY" if words[at].text.endswith(".00") else "NUMBER"
        number = words[at]._replace(tag=tag, end=words[end - 1].end, number=_value(words[at:end], listing))
        if joined and joined[-1].tag == "CURRENCY" and len(joined[-1].text) <= 3:
            number = number._replace(tag="MONEY", item=joined[-1].text, start=joined.pop().start)
        number, at = _with_units(number, words, end, listing)
        joined.append(number)
    return joined


@lru_cache(maxsize=4)  # a contract's message is read at several scales, and this part needs none
def _tagged(text: str, currency: str) -> list[Word]:
    if len(text) > MAX_MESSAGE or len(found := list(_TOKEN.finditer(text.translate(PLAIN)))) > MOST_TOKENS:
        return []
    words, own = _tagger()([(_mended(token[0]), token.span()) for token in found]), marks_of(currency)
    if is_too_dense(words, _AMOUNTS):
        return []
    return [word._replace(tag="CURRENCY") if word.text in own else word for word in words]


@cache
def _tagger() -> PhraseTagger:
    meanings = dict.fromkeys(ALL_MARKS, Word("CURRENCY")) | {":": Word("COMMA")} | MARKS
    meanings |= {phrase: Word(tag) for tag, phrases in PHRASES.items() for phrase in phrases}
    meanings |= {word: Word("SPELT", number=n) for word, n in (SMALL_NUMBERS | FRACTIONS).items()}
    meanings |= {word: Word("TIMES", number=n) for word, n in MULTIPLIERS.items()}
    return PhraseTagger(meanings, _unlisted)


@lru_cache(maxsize=50_000)
def _mended(token: str) -> str:
    return unslipped(token.lower().translate(APOSTROPHES).replace("_", ""), _tagger().vocabulary)


@lru_cache(maxsize=1024)  # a contract's message is tagged several times
def _unlisted(token: str) -> Word:
    if token.startswith("-"):
        return Word("NEGATIVE")
    if not token[-1].isdecimal():
        return UNKNOWN
    in_lakhs = re.fullmatch(r"\d\d?(,\d\d)+,\d{3}(\.\d\d?)?", token)
    amount = read_amount(token.replace(",", "") if in_lakhs else f"0{token}" if token[0] == "." else token)
    return UNKNOWN if amount is None or amount >= _LARGEST else Word("NUMBER", number=amount)


def _with_units(number: Word, words: list[Word], at: int, listing: float) -> tuple[Word, int]:
    """The number with the currency and the cents that follow it at `at`, and where they end."""
    if at < len(words) and words[at].text in _CENTS and number.tag == "NUMBER" and listing < 20:
        return number._replace(tag="MONEY", end=words[at].end, number=number.number / 100), at + 1
    # In "2 $50 cards" the sign belongs to the next number.
    while at < len(words) and words[at].tag == "CURRENCY" and not _signs_next(words, at):
        marks = f"{number.item} {words[at].text}".strip()
        number, at = number._replace(tag="MONEY", item=marks, end=words[at].end), at + 1
        start = at + (at < len(words) and words[at].text == "and")
        end = _end_of_number(words, start, listing) if start < len(words) else start
        unit = [word.text in _CENTS for word in words[end : end + 1]] == [True]
        closes = start == at and all(
            word.tag in ("STOP", "QUESTION", "COMMA") for word in words[end : end + 1]
        )
        if end > start and (unit or closes) and (cents := _value(words[start:end], listing)) < 100:
            at = end + unit  # "twelve dollars fifty"
            return number._replace(end=words[at - 1].end, number=number.number + cents / 100), at
    return number, at


def _signs_next(words: list[Word], at: int) -> bool:
    """Whether the currency at `at` is a sign that is attached to the number after it."""
    sign, following = words[at], words[at + 1 : at + 2]
    return len(sign.text) == 1 and any(word.start == sign.end and word.tag == "NUMBER" for word in following)


def _end_of_number(words: list[Word], at: int, listing: float) -> int:
    """Where the number that starts at `at` ends, as in "2 grand" or "a hundred and twenty-five"."""
    first = words[at]
    opens_with_a = first.text == "a" and [word.tag for word in words[at + 1 : at + 2]] == ["TIMES"]
    if not (first.tag in ("NUMBER", "SPELT") or first.text in ("hundred", "thousand") or opens_with_a):
        return at
    end = at + 1
    while end < min(len(words), at + 12):
        last, word, following = words[end - 1], words[end], [*words[end + 1 : end + 2], Word("")][0]
        smaller = following.tag in ("SPELT", "NUMBER") and following.number < last.number
        adds = (
            last.tag == "TIMES"
            and smaller
            and (word.text == "and" or (word.text == "," and last.number > 100))
        )
        counted = [*words[end + 2 : end + 3], Word("")][0]  # "10k, four weeks" is two numbers
        adds &= not (
            counted.tag == "UNIT" or counted.text == "%" or (counted.tag, word.text) == ("UNKNOWN", ",")
        )
        joins = following.tag == "SPELT" and last.tag == "SPELT" and word.text in ("-", "point")
        adds |= (
            (word.text, last.tag) == (",", "NUMBER")
            and bool(_GROUP.fullmatch(following.text))
            and _is_split(last, listing)
        )
        joins |= (last.tag, word.text, following.tag) == ("SPELT", "-", "NUMBER") and following.number < 10
        goes_on = word.tag == "SPELT" and (last.tag != "NUMBER" or word.text == "and a half")
        ends_it = word.tag == "NUMBER" and (last.tag == "TIMES" or last.text in ("and", ",", "-"))
        ends_it &= following.tag != "UNIT" and (last.tag != "TIMES" or word.number < last.number)
        if not (word.tag == "TIMES" or goes_on or joins or adds or ends_it):
            # "1 750" and "1.2m" are one number where that is the likelier price.
            spaced = last.tag == "NUMBER" and word.start == last.end + 1 and _GROUP.fullmatch(word.text)
            thousands = spaced and following.start == word.end + 1 and bool(_GROUP.fullmatch(following.text))
            if not (spaced or word.text in SHORT_MULTIPLIERS):
                break
            shorter, longer = (
                _distance(_value(words[at:stop], listing), listing)
                for stop in (end, end + 1 + bool(thousands))
            )
            if longer >= min(shorter, _distance(word.number, listing)):
                break
        end += 1
    return end


def _is_split(thousands: Word, listing: float) -> bool:
    """Whether a number before a comma and a space is likelier a price's thousands, as in "4, 200"."""
    return _distance(1000 * thousands.number, listing) < 1


def _distance(amount: float, listing: float) -> float:
    return abs(math.log(amount / listing)) if amount > 0 else math.inf


def _value(words: list[Word], listing: float) -> float:
    total = group = 0.0
    place = 1.0  # of the next digit, after "point"
    parts = [word for word in words if word.tag in _NUMERIC or word.text in ("point", *SHORT_MULTIPLIERS)]
    for at, word in enumerate(parts):
        last = parts[at - 1] if at else Word("")
        if times := word.number if word.tag == "TIMES" else SHORT_MULTIPLIERS.get(word.text):
            group, place = (group or 1) * times, 1
            if times > 100:
                total, group = total + group, 0
        elif word.text == "point":
            place = 0.1
        elif place < 1:
            place /= 10 ** (word.number >= 10)
            group, place = group + word.number * place, place / (10 if word.number < 20 else 1)
        elif word.text == "and a half" and last.tag == "TIMES":  # "a grand and a half"
            group += last.number / 2
        elif word.tag == "NUMBER" and last.tag == "NUMBER":
            group = 1000 * group + word.number
        elif word.tag == "NUMBER" and last.text == "k" and last.end == word.start:  # "1k5"
            group += 1000 * word.number / 10 ** len(word.text)
        elif group % 100 and (word.number >= 10 or last.text == "zero"):  # "two fifty" is 250 or 2.50
            readings = (group * 100 + (rest := _value(parts[at:], listing)), group + rest / 100)
            return total + min(readings, key=lambda reading: _distance(total + reading, listing))
        else:
            group += word.number
    return round(total + group, 2)
