"""Searches by words, whatever their letter case and accents."""

import re
import unicodedata
from typing import Any

from ..files import storable

MOST_WORDS = 10  # of a search
_ACCENTS = re.compile("[\u0300-\u036f]")


def searchable(*texts: object) -> str:
    """The form in which texts are stored to be searched."""
    text = storable(" ".join(str(each) for each in texts if each)).casefold()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("\u2019", "'")


def listing_words(id: str, brief: dict[str, Any]) -> str:
    return searchable(id, brief.get("title"), *(brief.get("context") or {}).values())


def matching(column: Any, search: str) -> list[Any]:
    """The conditions that a column of `searchable` text has each word of a search."""
    return [column.contains(word, autoescape=True) for word in searchable(search).split()[:MOST_WORDS]]
