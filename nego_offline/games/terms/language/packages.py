"""Finds the several packages of a message, and puts each together from its terms' choices."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice, pairwise
from typing import Any, NamedTuple

from ....language.pipeline import Message
from ..outline import Package

MOST_PACKAGES, BEAM = 4, 12
LABEL = re.compile(
    r"\b(?:option|alternative|package|plan|offer|scenario|proposal|variant) +(?:[A-D1-4]|one|two|three)\b"
    r"(?=\s*[:)-]| (?:is|would|at|=)|\s*$)"
    r"|(?:^|(?<=[\s:]))\(?(?:(?:[A-D]|(?<=\()[1-4])[):]|(?-i:[A-D])\.(?= ))",
    re.IGNORECASE | re.MULTILINE,
)
_ROW, _HEAD = re.compile(r"^.{8,130}$", re.MULTILINE), re.compile(r"\W*([A-Za-z][A-Za-z ]{2,24}?) *[:|]")
_ORDINALS = "the first", "the second", "the third", "the fourth"
_COMMON = re.compile(r"(?i)\n\s*\n|[.\n] *(?:(?:in |on |for )?both|(?:in )?(?:either|all)|in each)\b")


class Pick(NamedTuple):
    """A term's value, and the place of the word that it is from, if one word gives it."""

    value: Any
    place: int
    doubtful: bool = False


UNNAMED = Pick(None, -1)
LOST = Pick("", -1)  # the message gives the term a value, but in a way that cannot be worked out
IMPOSSIBLE = "\0"  # the value of a quantity that no option has
Named = tuple[str, Package]  # with its writer's name for it
Beam = list[tuple[dict[str, Pick], float]]


def find_parts(message: Message, values: Mapping[int, set[str]]) -> list[tuple[str, range]]:
    """The name and the words of each package. `values` has, by place, the terms that a value fits."""
    words, text = message.words, message.text

    def within(start: int, end: int) -> range:
        return range(*(sum(word.start < offset for word in words) for offset in (start, end)))

    def terms_in(places: Iterable[int]) -> set[str]:
        return {term for at in places for term in values.get(at, ())}

    labels: dict[str, re.Match[str]] = {}
    for found in islice(LABEL.finditer(text), 2 * MOST_PACKAGES):
        labels.setdefault(found[0].strip("():.").split()[-1].lower(), found)
    if 1 < len(marks := list(labels.values())) <= MOST_PACKAGES:
        last = min((words[at].start for at in values if words[at].start >= marks[-1].end()), default=0)
        common = _COMMON.search(text, max(last, marks[-1].end()))
        stops = [*(each.start() for each in marks[1:]), common.start() if common else len(text)]
        spans = [within(mark.end(), stop) for mark, stop in zip(marks, stops, strict=True)]
        if all(values.keys() & span for span in spans):
            names = (" ".join(each[0].strip("():.").split()) for each in marks)
            return [(n if len(n) > 1 else f"option {n}", span) for n, span in zip(names, spans, strict=True)]
    # Rows of a table, or lines such as "Basic: $900, 12 months" and "Premium: $1,200, 24 months".
    lines = ((_HEAD.match(found[0]), within(*found.span())) for found in islice(_ROW.finditer(text), 40))
    rows = [(head, span) for head, span in lines if len(terms_in(span)) > 1 < len(values.keys() & span)]
    alike = all(head for head, _ in rows) or len({len(values.keys() & span) for _, span in rows}) == 1
    if (
        alike
        and 1 < len(rows) <= MOST_PACKAGES
        and len(set.intersection(*(terms_in(n) for _, n in rows))) > 1
    ):
        return [(head[1] if head else _ORDINALS[n], span) for n, (head, span) in enumerate(rows)]
    joints = [at for at, word in enumerate(words) if word.tag == "OR"]
    joints = [at for at in joints if terms_in(range(at - 12, at)) & terms_in(range(at, at + 12))]
    return [("", range(*pair)) for pair in pairwise([0, *joints * (len(joints) < MOST_PACKAGES), len(words)])]


def combinations(chances: Mapping[str, Mapping[Pick, float]]) -> Beam:
    """The likeliest picks for all the terms together, in which no word gives two terms their values."""
    beam: Beam = [({}, 1.0)]
    clashing = 0.0
    for term, own in chances.items():
        likely = sorted((pick for pick in own if pick not in (LOST, UNNAMED)), key=own.__getitem__)[-3:]
        longer = []
        for picks, chance in beam:
            taken = {pick.place for pick in picks.values()} - {-1}
            clashing += chance * sum(own[pick] for pick in likely if pick.place in taken)
            free = (pick for pick in (*likely, UNNAMED) if pick.place not in taken)
            longer += [(picks | {term: pick}, chance * own[pick]) for pick in free]
        beam = sorted(longer, key=lambda each: -each[1])[:BEAM]
    total = max(1 - clashing, sum(chance for _, chance in beam), 0.2)
    return [(picks, chance / total) for picks, chance in beam]


def rival_terms(beam: Beam) -> tuple[str, ...]:
    """Return the two terms that one value fits about equally well, if there are any."""
    (first, chance), *others = beam[:3]
    for picks, other in others:
        differ = tuple(name for name in first if first[name] != picks[name])
        own, theirs = ({each[name][:2] for name in differ} for each in (first, picks))
        if len(differ) == 2 and own == theirs and UNNAMED[:2] in own and other > 0.15 * chance:
            return differ
    return ()
