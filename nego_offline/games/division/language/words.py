"""Turns a message into tagged words, mending slips of the keyboard on the way."""

import re
from functools import lru_cache

from ....language.clauses import is_too_dense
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
    one_slip_apart,
    tags_of,
    unslipped,
)
from .lexicon import NUMBERS, PHRASES, REAL_WORDS, SYNONYMS, forms, is_mass, spoken

_TOKEN = re.compile(rf"{LETTERS}|(?<![\w-])-\d+|\d+(?:[./]\d+)?|[.!?;,&+\n-]")
# Bullets, "book(s)" and the x of "2x hats" say nothing.
_ORNAMENT = re.compile(r"^[ \t]*(\d[.)]|-) |\(s\)|(?<![a-z])x(?![a-z])", re.IGNORECASE | re.MULTILINE)
# Besides items, only words that decide an offer are worth a guess.
_MENDABLE = "take have give keep want need everything rest both three else you the".split()
_NAMES = {"ITEM", "REST", "EVERYTHING", "NOTHING", "ALL"}  # tags that may stand for items
_LIST_ENDS = {"COMMA", "STOP", "QUESTION", "AND"}


class Tagger:
    """A tagger of messages about one set of items."""

    def __init__(self, items: tuple[str, ...]) -> None:
        meanings = {phrase: Word(tag) for tag, phrases in PHRASES.items() for phrase in phrases}
        meanings |= MARKS | dict.fromkeys("&+", Word("AND"))
        meanings |= {phrase: Word("NUMBER", number=n) for phrase, n in NUMBERS.items()}
        # An item's own name comes last, so that it wins over another item's synonym or plural.
        names = [(name, item) for item in items for name in SYNONYMS.get(item.lower(), ())]
        full = [
            (" ".join(_folded(word) for word, _ in _tokens(spoken(item))) or item, item) for item in items
        ]
        # "Chair" stands for "office chair", unless the word is taken.
        heads = [(forms(name.rpartition(" ")[2])[0], item) for name, item in full]
        taken = [head for head, _ in heads] + list(meanings)
        names += [(head, item) for head, item in heads if " " in spoken(item) and taken.count(head) == 1]
        names += full
        self._item_words = []
        for name, item in names:
            one, many = forms(name)
            for form in (many, one):
                meanings[form] = Word("ITEM", item=item, plural=form == many or is_mass(item))
                self._item_words.append(form)
        meanings |= {name: meanings[name]._replace(item=item) for name, item in names}
        self._tag_phrases = PhraseTagger(meanings, _unlisted)
        self._known = self._tag_phrases.vocabulary | REAL_WORDS
        self._stubs = {stub for word in (*self._item_words, *_MENDABLE) for stub in _stubs(word)}
        self._mend = lru_cache(maxsize=50_000)(self._mend_word)

    def __call__(self, text: str) -> list[Word]:
        """A message's words. One that is too long to read has none."""
        if len(text) > MAX_MESSAGE or len(found := _tokens(text)) > MOST_TOKENS:
            return []
        words = self._tag_phrases([(word, span) for typed, span in found for word in self._mend(typed)])
        if is_too_dense(words, {"NUMBER"}, _NAMES):
            return []
        return _with_own_party(_without_portions(words) if "PORTION" in tags_of(words) else words)

    def _mend_word(self, typed: str) -> tuple[str, ...]:
        typed = _folded(typed)
        typed = typed if typed in self._known else unslipped(typed, self._tag_phrases.vocabulary)
        if typed in self._known or not typed.isalpha() or not 2 < len(typed) < 30:
            return (typed,)
        for cut in range(1, len(typed) - 2):
            lead, name = typed[:cut], typed[cut:]
            if name in self._item_words and lead in ("a", "the", "and", "all", "no", *NUMBERS):
                return lead, name
        if self._stubs.isdisjoint(_stubs(typed)):  # quicker than trying each word
            return (typed,)
        near = [word for word in (*self._item_words, *_MENDABLE) if one_slip_apart(typed, word)]
        # Short words have too many neighbours for a changed first letter to be a slip.
        near = [word for word in near if len(word) > 4 or typed[0] == word[0] or set(typed) <= set(word)]
        return (min(near, key=lambda word: word.endswith("s") != typed.endswith(("s", "z")), default=typed),)


def _stubs(word: str) -> list[str]:
    """A word, whole and with each letter left out. Two that are one slip apart have a stub in common."""
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]


def _tokens(text: str) -> list[tuple[str, tuple[int, int]]]:
    plain = _ORNAMENT.sub(lambda ornament: " " * len(ornament[0]), text.translate(PLAIN))
    return [(token[0], token.span()) for token in _TOKEN.finditer(plain)]


def _folded(token: str) -> str:
    return token.lower().translate(APOSTROPHES)


def _without_portions(words: list[Word]) -> list[Word]:
    """Read "2 packs of water" and "2 water packs" as "2 water"."""
    kept: list[Word] = []
    for word in words:
        if word.tag == "EACH" and kept and kept[-1].tag == "PORTION":
            kept.pop()
        elif word.tag == "ITEM" and [last.tag for last in kept[-2:]] == ["PORTION", "OF"]:
            del kept[-2:]
        elif word.tag == "ITEM" and kept and kept[-1].tag == "PORTION":
            kept.pop()
        if word.tag != "PORTION" or not kept or kept[-1].tag != "ITEM":
            kept.append(word)
    # In "i take 2 packs" the item is the one that is being talked of.
    pairs = zip([Word(""), *kept], kept, strict=False)
    return [
        w._replace(tag="UNKNOWN") if w.tag == "PORTION" else w
        for last, w in pairs
        if (last.tag, w.tag) != ("NUMBER", "PORTION")
    ]


def _with_own_party(words: list[Word]) -> list[Word]:
    """Read the "we" of "we'll take the water" as "i". That of "we each get one" is both sides."""
    for at, word in enumerate(words):
        if word.text in ("we", "wed") or (word.text == "well" and word.end - word.start > len("well")):
            ahead = [each for each in words[at + 1 : at + 8] if each.tag not in ("FILLER", "ONLY", "ALSO")]
            claims = ahead and ahead[0].tag in ("TAKE", "WANT", "GIVE") and ahead[0].text != "have"
            if claims and not {"EACH", "SHARE", "DEAL"} & {each.tag for each in ahead}:
                words[at] = word._replace(tag="I")
    return words


def _unlisted(word: str) -> Word:
    if not word[-1].isdecimal():
        return UNKNOWN
    if re.fullmatch(r"\d/[3-9]", word):  # "2/3 of the water", where there are three
        return Word("NUMBER", number=int(word[0]))
    return Word("NUMBER", number=int(word) if word.isdecimal() and len(word) < 9 else float("inf"))


_tagger_for = lru_cache(maxsize=32)(Tagger)


@lru_cache(maxsize=64)  # a message is tagged again as the context of its reply
def tag_words(text: str, items: tuple[str, ...]) -> list[Word]:
    return _tagger_for(items)(text)


def in_spoken_order(words: list[Word]) -> list[Word]:
    """Reorder list notation as speech: "hats: 2" becomes "2 hats", and "ball -> me" "ball for me"."""
    spoken: list[Word] = []
    for at, word in enumerate(words):
        if word.tag not in ("NUMBER", "ME", "YOU"):
            spoken.append(word)
            continue
        following = words[at + 1].tag if at + 1 < len(words) else "STOP"
        dashed = len(spoken) > 1 and spoken[-1].text == "-"
        item_at = len(spoken) - 1 - dashed
        after_item = item_at >= 0 and spoken[item_at].tag == "ITEM"
        # In "2 books 1 hat" the books have their number, and in "the book 2 hats" their article.
        counted = item_at > 0 and spoken[item_at - 1].tag in ("NUMBER", "A", "THE", "ALL")
        if after_item and word.tag == "NUMBER" and not counted and _ends_on_number(words, at):
            spoken[item_at:] = [word, spoken[item_at]]
        elif after_item and word.tag in ("ME", "YOU") and following in _LIST_ENDS:
            spoken[item_at + 1 :] = [word._replace(tag="MINE" if word.tag == "ME" else "YOURS")]
        else:
            spoken.append(word)
    return spoken


def _ends_on_number(words: list[Word], at: int) -> bool:
    """Whether the list that goes on from the number at `at` is "book 1 hat 2" rather than "book 2 hats"."""
    tags = [word.tag for word in words[at + 1 : at + 12] if word.text != "-"] + ["STOP"]
    while tags[:2] == ["ITEM", "NUMBER"]:
        del tags[:2]
    return tags[0] in (*_LIST_ENDS, "I", "ME", "YOU")
