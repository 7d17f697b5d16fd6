"""The vocabulary of a division, and its words in the order of speech."""

from functools import lru_cache
from itertools import pairwise

from ....language.phrases import Word, tags_of
from ....language.pipeline import Phrases, Vocabulary, as_phrase
from .lexicon import PHRASES, REAL_WORDS, SYNONYMS, forms, is_mass, spoken

# Besides items, only words that decide an offer have their typos corrected.
_GUESSED = "take have give keep want need everything rest both three else you the".split()
_LIST_ENDS = {"COMMA", "STOP", "QUESTION", "AND"}


@lru_cache(32)
def vocabulary_of(items: tuple[str, ...]) -> Vocabulary:
    # An item's own name comes last, so that it wins over another item's synonym or plural.
    names = [(name, item) for item in items for name in SYNONYMS.get(item.lower(), ())]
    full = [(as_phrase(spoken(item)), item) for item in items]
    # "Chair" stands for "office chair", unless the word is taken.
    heads = [(forms(name.rpartition(" ")[2])[0], item) for name, item in full]
    taken = [head for head, _ in heads] + list(PHRASES.meanings)
    names += [(head, item) for head, item in heads if " " in spoken(item) and taken.count(head) == 1] + full
    meanings: dict[str, Word] = {}
    for name, item in names:
        one, many = forms(name)
        for form in (many, one):
            meanings[form] = Word("ITEM", item=item, plural=form == many or is_mass(item))
    meanings |= {name: meanings[name]._replace(item=item) for name, item in names}
    return Vocabulary(PHRASES, Phrases(meanings), guessed=(*meanings, *_GUESSED), real=REAL_WORDS)


def as_spoken(words: list[Word]) -> list[Word]:
    """A message's words, without those that only stand between an amount and its item."""
    words = [_counted(word) for word in words if word.text != "x"]  # "2x hats"
    words = _without_portions(words) if "PORTION" in tags_of(words) else words
    return _in_spoken_order(_with_own_party(words))


def _counted(word: Word) -> Word:
    """Turn a number into a count of items. An invalid count, such as 1.5, becomes infinity."""
    if word.text[1:2] == "/" and word.text[::2].isdecimal() and len(word.text) == 3:  # "2/3 of the water"
        return word._replace(tag="NUMBER", number=int(word.text[0]))
    count = int(word.number) if word.number >= 0 and word.number % 1 == 0 else float("inf")
    return word._replace(number=count, item=word.item * (word.tag == "ITEM"))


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
    kept = [n for last, n in pairwise([Word(""), *kept]) if (last.tag, n.tag) != ("NUMBER", "PORTION")]
    return [word._replace(tag="UNKNOWN") if word.tag == "PORTION" else word for word in kept]


def _with_own_party(words: list[Word]) -> list[Word]:
    """Read "we" as "i" in "we'll take the water", but not in "we each get one", where it is both sides."""
    for at, word in enumerate(words):
        if word.text in ("we", "wed") or (word.text == "well" and word.end - word.start > len("well")):
            ahead = [each for each in words[at + 1 : at + 8] if each.tag not in ("FILLER", "ONLY", "ALSO")]
            claims = ahead and ahead[0].tag in ("TAKE", "WANT", "GIVE") and ahead[0].text != "have"
            if claims and not {"EACH", "SHARE", "DEAL"} & {each.tag for each in ahead}:
                words[at] = word._replace(tag="I")
    return words


def _in_spoken_order(words: list[Word]) -> list[Word]:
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
