"""XML as GENIUS's files have it, with errors that name the file and the line."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lxml import etree

from ...errors import NegoError
from .domain import MOST_ISSUES, MOST_OUTCOMES

# Two mistakes that published GENIUS files have, and that GENIUS tolerates.
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,32};)")
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")


@dataclass(frozen=True)
class Element:
    """An XML element that names its file and line in errors. Tags and attributes' names are in lower case."""

    node: Any
    path: Path

    @property
    def tag(self) -> str:
        return self.node.tag.lower()

    @cached_property
    def attributes(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.node.items()}

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.node.sourceline}"

    def error(self, cause: str) -> NegoError:
        return NegoError(f"{self.place}: {cause}")

    def text(self, name: str) -> str:
        if name not in self.attributes:
            raise self.error(f"this <{self.tag}> has no {name}.")
        return self.attributes[name].strip()

    def number(self, *names: str, low: float = -math.inf, high: float = math.inf) -> float:
        """The number in the first of these attributes that the element has."""
        name = next((name for name in names if name in self.attributes), names[0])
        text = self.text(name)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"the {name} of this <{self.tag}> must be a number such as 0.5, not {text!r}.")
        if not low <= number <= high:
            bounds = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise self.error(f"the {name} of this <{self.tag}> must be {bounds}, not {text}.")
        return number

    def own(self, tag: str) -> list["Element"]:
        return [Element(node, self.path) for node in self.node.iterchildren("*") if node.tag.lower() == tag]

    def find(self, *tags: str) -> Iterator["Element"]:
        """The descendants with one of the tags, in the file's order."""
        nodes = self.node.iterdescendants("*")
        return (Element(node, self.path) for node in nodes if node.tag.lower() in tags)


def read_xml(path: Path) -> Element:
    """Parse a file. Entities are never fetched, and a file that declares one is refused."""
    if not (data := path.read_bytes()):
        raise NegoError(f"{path} is empty, and so not well-formed XML.")
    try:
        try:
            root = _parse(data, path)
        except etree.XMLSyntaxError:
            root = _parse(_without_slips(data), path)
    except etree.XMLSyntaxError as error:
        raise NegoError(f"{path}, line {error.lineno}: it is not well-formed XML ({error.msg}).") from error
    declared: Any = root.getroottree().docinfo.internalDTD
    if declared is not None and (entities := declared.entities()):
        hint = "Entities are never expanded: write the text out."
        raise NegoError(f"{path} declares the XML entity {entities[0].name!r}. {hint}")
    return Element(root, path)


def _parse(data: bytes, path: Path) -> Any:
    """Parse to the root, counting outcomes as it goes, so that an oversized domain is refused early."""
    tags = [spell(tag) for tag in ("issue", "item") for spell in (str.lower, str.title, str.upper)]
    parser = etree.iterparse(io.BytesIO(data), ("start",), tag=tags, resolve_entities=False, no_network=True)
    issue, issues, earlier, items = None, 0, 1, 0
    for _, node in parser:
        if node.tag.lower() == "issue":
            issue, issues, earlier, items = node, issues + 1, earlier * max(items, 1), 0
        elif node.getparent() is issue:
            items += 1
        if issues > MOST_ISSUES:
            raise Element(node, path).error(
                f"a domain needs from 1 to {MOST_ISSUES} issues, and this has more."
            )
        if earlier * items > MOST_OUTCOMES:
            raise Element(node, path).error(f"the domain's outcomes are over the limit of {MOST_OUTCOMES:,}.")
    return parser.root


def _without_slips(data: bytes) -> bytes:
    data = _BARE_AMPERSAND.sub(b"&amp;", data)
    if declaration := _DECLARATION.search(data):
        before = data[: declaration.start()].removeprefix(b"\xef\xbb\xbf")
        data = declaration[0] + before + data[declaration.end() :]
    return data
