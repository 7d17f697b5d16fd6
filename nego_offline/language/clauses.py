"""Cuts a message into clauses, and describes each as the place of a yes, a no or a goodbye."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

from ..core.context import Context
from ..core.turn import Turn
from .phrases import Word
from .scorer import NO, QUIT, TALK, YES, Candidates, encoded, offering

# The work of reading: 1 for a word or a mark, and so much more for an item or a term, a clause and an amount.
NAME_LOAD, CLAUSE_LOAD, AMOUNT_LOAD = 2, 4, 10
MOST_LOAD = 1_500  # a message that comes to more is not read
_MARKS = {"STOP", "COMMA", "QUESTION"}
_OPENERS = {"BUT", "IF", "BECAUSE"}
_TRUTHS = "asks", "in a question", "supposed", "quoted"
_END = Word("STOP"), Word("")
_PRONOUNS = set("i im ill id ive we were well weve you youve youre youll lets it its thats".split())
_AUXILIARIES = set("is are was do does did can could would will has have shall should may any".split())
_SUBJECTS = set("i you u we that it this there they the your".split())
_QUOTATION = re.compile(
    r"""["\u201c][^"\u201c\u201d]*["\u201d]|(?<!\w)['\u2018][^'\u2018\u2019]{2,}['\u2019](?!\w)"""
)
_SYMBOL = re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]|\.\.\.|/s\b")
_MOST_SYMBOLS = 12  # different ones, each of which is a feature of every clause
_GREETING = re.compile(r"\W*(hi|hello|hey|welcome)\b", re.IGNORECASE)
_NEGATIVE = {"NOT", "NO", "REFUSE", "WORTHLESS"}
_VAGUE = {"FILLER", "UNKNOWN", "ARTICLE", "THE", "A", "AND"}  # tags that tell little


class Clause(NamedTuple):
    """A clause of a message.

    Attributes:
        words: Its tagged words, without the mark that ends it.
        tokens: Their texts, one word each, with placeholders such as "#item" for what is the scenario's.
        tags: Their tags, with the same placeholders.
        sentence: The number of its sentence.
        asks: Whether it is a question, with the mark or without.
        marks: What is true of it as a whole, such as "quoted".
        said: Its tokens as one text.
    """

    words: list[Word]
    tokens: list[str]
    tags: list[str]
    sentence: int
    asks: bool
    marks: list[str]
    said: str


def find_clauses(text: str, words: list[Word], placeholder: Callable[[Word], str]) -> list[Clause]:
    """The clauses. `placeholder` gives one for a word whose text would not carry over, and else ""."""
    runs = list(_runs(words))
    questions = {sentence for _, sentence, mark in runs if mark == "QUESTION"}
    supposed = {sentence for run, sentence, _ in runs if run[0].tag == "IF"}
    in_quotes = {at for found in _QUOTATION.finditer(text) for at in range(found.start() + 1, found.end())}
    clauses = []
    for run, sentence, mark in runs:
        texts, tags = [], []
        for word in run:
            held = placeholder(word)
            texts.append(held or word.text)
            tags.append(held or word.tag)
        tokens = " ".join(texts).split()
        inverted = len(tokens) > 2 and tokens[0] in _AUXILIARIES and tokens[1] in _SUBJECTS
        asks = mark == "QUESTION" or inverted or tokens[0] in ("how", "hows", "what", "whats")
        quoted = bool(in_quotes) and any(word.start in in_quotes for word in run)
        marks = list(compress(_TRUTHS, (asks, sentence in questions, sentence in supposed, quoted)))
        clauses.append(Clause(run, tokens, tags, sentence, asks, marks, " ".join(tokens)))
    return clauses


def is_too_dense(words: list[Word], amounts: Container[str], names: Container[str] = ()) -> bool:
    """Whether a message would take too long to read, given the tags of its amounts and names."""
    load = sum(1 + AMOUNT_LOAD * (word.tag in amounts) + NAME_LOAD * (word.tag in names) for word in words)
    room = (MOST_LOAD - load) // CLAUSE_LOAD  # for clauses
    return len(words) > room and len(list(_runs(words))) > room


def _runs(words: list[Word]) -> Iterator[tuple[list[Word], int, str]]:
    """Each clause's words, its sentence's number, and the mark after it."""
    run, sentence = list[Word](), 0
    for word, following in pairwise([*words, *_END]):
        if (tag := word.tag) in _MARKS:
            if run:
                yield run, sentence, tag
            run, sentence = [], sentence + (tag != "COMMA")
            continue
        joins = word.text in ("and", "so") and following.text.partition(" ")[0] in _PRONOUNS
        if run and (joins or (tag in _OPENERS and not (word.text == "minus" and following.number))):
            yield run, sentence, tag
            run = []
        run.append(word)


def grams(prefix: str, tokens: Sequence[str]) -> list[str]:
    """The tokens, and each pair of neighbours among them."""
    singles = [prefix + token for token in tokens] if prefix else list(tokens)
    return [*singles, *map(" ".join, zip(singles, tokens[1:], strict=False))]


def surroundings(clauses: list[Clause]) -> list[list[str]]:
    """For each clause, what comes before and after it in the message, which may take it back."""
    if len(clauses) == 1:
        return [["first", "final"]]
    telling = [[tag for tag in each.tags if tag not in _VAGUE] + ["asks"] * each.asks for each in clauses]
    openings = [" ".join(each.tokens[:3]) for each in clauses]
    around = []
    for at in range(len(clauses)):
        features = [f"before:{tag}" for tag in chain(*telling[max(at - 6, 0) : at])]
        features += [f"after:{tag}" for tag in chain(*telling[at + 1 : at + 7])]
        features += [f"before={opening}" for opening in openings[max(at - 2, 0) : at]]
        features += [f"after={opening}" for opening in openings[at + 1 : at + 3]]
        features += grams("last:", clauses[at - 1].tokens[-4:]) if at else ["first"]
        features += grams("next:", clauses[at + 1].tokens[:5]) if at + 1 < len(clauses) else ["final"]
        around.append(features)
    return around


def occasion(speaker: int, context: Context) -> str:
    """What a message answers."""
    last = context.last
    if last is None or last.speaker == speaker:
        return "nothing"
    if last.offer is not None:
        return "greeting" if _GREETING.match(last.text) else "offer"
    return last.intent if last.act == "talk" else last.act


def add_stances(
    candidates: Candidates,
    clauses: list[Clause],
    around: list[list[str]],
    ruled: Turn,
    context: Context,
    own: Any,
    facts: Sequence[str] = (),
    parts: Sequence[int] = (),
) -> None:
    """Add mere talk, and in each clause a yes, a no, a goodbye, and the speaker's `own` offer again.

    `ruled` is the rules' reading, and `facts` are features of it all. `parts` go into every derivation.
    """
    answers = occasion(ruled.speaker, context)
    whole = [f"rules:{ruled.act}", f"rules:{ruled.act} {ruled.intent}", f"answers:{answers}", *facts]
    whole += list(dict.fromkeys(_SYMBOL.findall(ruled.text)))[:_MOST_SYMBOLS]
    candidates.add(TALK, candidates.part("talk", encoded(whole)), *parts)
    for clause, near in zip(clauses, around, strict=True):
        telling = [tag for tag in clause.tags if tag != "FILLER"]
        force = "firm" if {"DEAL", "CLOSE"} & set(telling) else "mild" if "YES" in telling else "none"
        shape = [*clause.marks, f"answers:{answers}", f"alone:{len(clauses) == 1}", f"not:{'NOT' in telling}"]
        shape += [f"unknown:{min(telling.count('UNKNOWN'), 4)}", f"length:{len(clause.tokens).bit_length()}"]
        features = grams("", ["^", *clause.tokens, "$"]) + grams("", ["^", *telling, "$"])
        features += [f"{force} {fact}" for fact in shape]
        features += [f"={' '.join(clause.tokens[:6])}", *clause.marks, *near, *whole]
        described, tags = encoded(features), set(telling)
        candidates.add(YES, candidates.part("accept", described), *parts)
        if "#item" not in tags or tags & _NEGATIVE or ruled.act == "reject":
            candidates.add(NO, candidates.part("reject", described), *parts)
        if "#item" not in tags:
            candidates.add(QUIT, candidates.part("quit", described), *parts)
            if own:
                candidates.add(offering(own), candidates.part("again", described), *parts)
