"""XML as a tree whose elements know their lines. Entities are never expanded or fetched."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from ..errors import NegoError

MOST_BYTES = 20_000_000
# Two slips that published GENIUS files have, and that GENIUS lets pass.
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,32};)")
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")


@dataclass(frozen=True)
class Element:
    """Tags and the names of attributes are in lower case."""

    tag: str
    attributes: dict[str, str]
    path: Path
    line: int
    children: list["Element"] = field(default_factory=list, repr=False)

    def error(self, cause: str) -> NegoError:
        return NegoError(f"{self.path}, line {self.line}: {cause}")

    def text(self, name: str) -> str:
        if name not in self.attributes:
            raise self.error(f"this <{self.tag}> has no {name}.")
        return self.attributes[name].strip()

    def number(self, *names: str, low: float = -math.inf, high: float = math.inf) -> float:
        """The first of these attributes that it has."""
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
        return [child for child in self.children if child.tag == tag]

    def find(self, *tags: str) -> Iterator["Element"]:
        """Descendants with one of the tags, in the file's order."""
        waiting = self.children[::-1]
        while waiting:
            element = waiting.pop()
            if element.tag in tags:
                yield element
            waiting += element.children[::-1]


def read_xml(path: Path) -> Element:
    if path.stat().st_size > MOST_BYTES:
        raise NegoError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    parser, open_elements = expat.ParserCreate(), [Element("", {}, path, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        named = {name.lower(): value for name, value in attributes.items()}
        element = Element(tag.lower(), named, path, parser.CurrentLineNumber)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise NegoError(
            f"{path}, line {parser.CurrentLineNumber}: it declares the XML entity {name!r}. "
            "Entities are never expanded: write the text out."
        )

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    parser.EndElementHandler = lambda _: open_elements.pop()
    data = _BARE_AMPERSAND.sub(b"&amp;", path.read_bytes())
    if declaration := _DECLARATION.search(data):
        before = data[: declaration.start()].removeprefix(b"\xef\xbb\xbf")
        data = declaration[0] + before + data[declaration.end() :]
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise NegoError(
            f"{path}, line {error.lineno}: it is not well-formed XML in UTF-8 ({cause})."
        ) from error
    except NegoError:
        raise
    except (LookupError, ValueError) as error:
        raise NegoError(f"{path} declares an encoding that cannot be read. Save it as UTF-8.") from error
    return open_elements[0].children[0]
