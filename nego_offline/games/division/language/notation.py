"""Puts list notation into the order of speech: "hats: 2" becomes "2 hats", "ball -> me" "ball for me"."""

from ....language.phrases import Word

_ENDS = {"COMMA", "STOP", "QUESTION", "AND"}


def in_spoken_order(words: list[Word]) -> list[Word]:
    spoken: list[Word] = []
    for at, word in enumerate(words):
        following = words[at + 1].tag if at + 1 < len(words) else "STOP"
        dashed = len(spoken) > 1 and spoken[-1].text == "-"
        item_at = len(spoken) - 1 - dashed
        after_item = item_at >= 0 and spoken[item_at].tag == "ITEM"
        # In "2 books 1 hat" the books have their number, and in "the book 2 hats" their article.
        counted = item_at > 0 and spoken[item_at - 1].tag in ("NUMBER", "A", "THE", "ALL")
        if after_item and word.tag == "NUMBER" and not counted and _ends_on_number(words, at):
            spoken[item_at:] = [word, spoken[item_at]]
        elif after_item and word.tag in ("ME", "YOU") and following in _ENDS:
            spoken[item_at + 1 :] = [word._replace(tag="MINE" if word.tag == "ME" else "YOURS")]
        else:
            spoken.append(word)
    return spoken


def _ends_on_number(words: list[Word], at: int) -> bool:
    """Whether the list that goes on from the number at `at` is "book 1 hat 2" rather than "book 2 hats"."""
    tags = [word.tag for word in words[at + 1 : at + 12] if word.text != "-"] + ["STOP"]
    while tags[:2] == ["ITEM", "NUMBER"]:
        del tags[:2]
    return tags[0] in (*_ENDS, "I", "ME", "YOU")
