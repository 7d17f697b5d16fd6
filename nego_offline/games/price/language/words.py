"""Turns a message into tagged words, with each number as one word, however it was written."""

import math
import re
from functools import cache

from ....language.numbers import read_amount
from ....language.phrases import APOSTROPHES, LETTERS, MARKS, MAX_MESSAGE, PhraseTagger, Word
from .lexicon import MULTIPLIERS, PHRASES, SMALL_NUMBERS

_TOKEN = re.compile(
    r"(?:\d{3}-)?\d{3}-\d{4}\b|\d{3}\)? \d{3}[ -]\d{4}\b"  # a telephone number
    r"|(?<![^\s$(])-[$\u20ac\u00a3]?\d[\d,.]*"  # a negative one
    r"|(?<=\$)\d{1,3}(?: \d{3})+\b|\d{1,2} \d{3}(?= ?(?:dollars|bucks|euros|\u20ac))"
    r"|\d+(?:[,.:/]\d+)*"
    rf"|{LETTERS}|[.!?;,\n$\u20ac\u00a3%\U0001f44d\U0001f44c\U0001f91d-]|(?<=\d)\""
)
_LARGEST = 1e15  # a longer run of digits is an id
_NUMERIC = ("NUMBER", "SPELT", "TIMES")


def tag_words(text: str, listing: float) -> list[Word]:
    """Tag a message's words. A number is MONEY if it has a currency; `listing` tells 12.50 from 1,250."""
    if len(text) > MAX_MESSAGE:
        return []
    tokens = [(token[0].lower().translate(APOSTROPHES), token.span()) for token in _TOKEN.finditer(text)]
    words = _tagger()(tokens)
    joined: list[Word] = []
    at = 0
    while at < len(words):
        end = _end_of_number(words, at)
        if end == at:
            joined.append(words[at]._replace(tag="YES") if words[at].text == "k" else words[at])
            at += 1
            continue
        tag = "MONEY" if words[at].text.endswith(".00") else "NUMBER"
        number = words[at]._replace(tag=tag, end=words[end - 1].end, number=_value(words[at:end], listing))
        if joined and joined[-1].tag == "CURRENCY" and len(joined[-1].text) in (1, 3):
            number = number._replace(tag="MONEY", start=joined.pop().start)
        # In "2 $50 cards" the sign belongs to the next number.
        if end < len(words) and words[end].tag == "CURRENCY" and not _signs_next(words, end):
            number, end = number._replace(tag="MONEY", end=words[end].end), end + 1
        joined.append(number)
        at = end
    return joined


@cache
def _tagger() -> PhraseTagger:
    meanings = {phrase: Word(tag) for tag, phrases in PHRASES.items() for phrase in phrases} | MARKS
    meanings |= {word: Word("SPELT", number=n) for word, n in SMALL_NUMBERS.items()}
    meanings |= {word: Word("TIMES", number=n) for word, n in MULTIPLIERS.items()}
    return PhraseTagger(meanings, _unlisted)


def _unlisted(token: str) -> Word:
    if token.startswith("-"):
        return Word("NEGATIVE")
    amount = read_amount(token.replace(" ", ""))
    return Word("UNKNOWN") if amount is None or amount >= _LARGEST else Word("NUMBER", number=amount)


def _signs_next(words: list[Word], at: int) -> bool:
    """Whether the currency at `at` is a sign that is attached to the number after it."""
    sign, following = words[at], words[at + 1 : at + 2]
    return len(sign.text) == 1 and any(word.start == sign.end and word.tag == "NUMBER" for word in following)


def _end_of_number(words: list[Word], at: int) -> int:
    """Where the number that starts at `at` ends, as in "2 grand" or "a hundred and twenty-five"."""
    first = words[at]
    opens_with_a = first.text == "a" and [word.tag for word in words[at + 1 : at + 2]] == ["TIMES"]
    if not (first.tag in ("NUMBER", "SPELT") or first.text in ("hundred", "thousand") or opens_with_a):
        return at
    end = at + 1
    while end < min(len(words), at + 12):
        last, word, following = words[end - 1], words[end], [word.tag for word in words[end + 1 : end + 2]]
        joins = following == ["SPELT"] and (word.text, last.tag) in (("and", "TIMES"), ("-", "SPELT"))
        goes_on = word.tag == "SPELT" and (last.tag != "NUMBER" or word.text == "and a half")
        if not (word.tag == "TIMES" or goes_on or joins):
            break
        end += 1
    return end


def _value(words: list[Word], listing: float) -> float:
    total = group = 0.0
    parts = [word for word in words if word.tag in _NUMERIC]
    for at, word in enumerate(parts):
        if word.tag == "TIMES":
            group = (group or 1) * word.number
            if word.number > 100:
                total, group = total + group, 0
        elif word.text == "and a half" and at and parts[at - 1].tag == "TIMES":  # "a grand and a half"
            group += parts[at - 1].number / 2
        elif group % 100 and word.number >= 10:  # "two fifty" is 250 or 2.50
            readings = (group * 100 + (rest := _value(parts[at:], listing)), group + rest / 100)
            return min(readings, key=lambda reading: abs(math.log(reading / listing)))
        else:
            group += word.number
    return round(total + group, 2)
