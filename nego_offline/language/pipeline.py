"""The spaCy pipeline of every game: from a text to its tagged words, amounts, names and clauses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .amounts import NUMBER_WORDS, in_digits, with_amounts
from .clauses import Clause, find_clauses
from .lexicon import LEXICON
from .mail import cut
from .phrases import MAX_MESSAGE, MOST_TOKENS, Word
from .spelling import mended

if TYPE_CHECKING:
    from spacy.tokens import Doc

# The cost of reading a message: 1 for each word or mark, plus these for each name, clause and amount.
NAME_LOAD, CLAUSE_LOAD, AMOUNT_LOAD = 2, 4, 10
MOST_LOAD = 1_500  # a message that costs more is not read
_MOST_LEXEMES = 200_000  # spaCy keeps every word it has seen, so the pipeline is rebuilt after this many

# Full-width forms and odd spaces, one character for one, so that offsets hold.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys([0x2013, 0x2014], ord("-"))
_PLAIN |= dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F, 0x3000], 32)
_SAYS_NOTHING = re.compile(
    r"(?<!\S)\S{1,60}@\S+\w|\b(?:https?://|www\.)\S+"  # an address
    r"|(?<![\w+])\+\d{1,3}(?:[ ()-]{1,2}\d{1,4}){3,5}\b|\b(?:\d{3}\)?[ .-])?\d{3}-\d{4}\b"  # a telephone
    r"|\b(?:\d{3} )?\d{3} (?:0\d{3}|(?<=\d{3} \d{3} )\d{4})\b|\b0\d{2,4}(?: ?\d{3,4}){2}\b"
    r"|^[ \t]{0,8}(?:\d\d?[.)](?= )|-(?= ))|(?<=[/;] )\d[.)](?= [A-Z])|\(s\)"  # a list's bullet
    r"|(?<=[^\W\d])-(?=\w)|(?<=\d)-(?=[^\W\d])|(?<=[\w,]{2}[a-z,])\n(?=[a-z]{2,} [a-z])",  # a hyphen, a wrap
    re.MULTILINE,
)
_PREFIX = re.compile(r"^[\W_]")
_INFIX = re.compile(
    r"(?<!\d)[.,:/_]|[.,:/_](?!\d)|(?<!\w)['`\u2019]|['`\u2019](?!\w)|[^\w.,:/'`\u2019]"
    r"|(?<=\d)['`\u2019](?=s)|(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_])(?=\d)"
)
_SAYS_SOMETHING = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")


class Phrases:
    """Phrases with their meanings, and spaCy's matcher of those that have several words."""

    def __init__(self, meanings: Mapping[str, Any]) -> None:
        self.meanings = meanings
        self.words = frozenset(word for phrase in meanings for word in phrase.split(" "))

    @cached_property
    def _matcher(self) -> Any:
        from spacy.matcher import PhraseMatcher
        from spacy.tokens import Doc

        matcher = PhraseMatcher(vocab := _pipeline().vocab, attr="NORM")
        phrases = [phrase.split(" ") for phrase in self.meanings if " " in phrase]
        matcher.add("phrase", [_with_norms(Doc(vocab, words), words) for words in phrases])
        return matcher

    def spans(self, doc: "Doc") -> list[tuple[int, int]]:
        return [(start, end) for _, start, end in self._matcher(doc)] if self.meanings else []


def game_phrases(meanings: Mapping[str, Word]) -> Phrases:
    """Return a game's phrases, merged with and overriding those that every game knows."""
    return Phrases(LEXICON | NUMBER_WORDS | dict(meanings))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What a game brings to the pipeline.

    Attributes:
        phrases: The game's phrases, from `game_phrases`.
        items: A scenario's words, which take priority over `phrases`.
        names: A scenario's phrases that are only noted, since they may overlap or mean something else.
        guessed: The words that a typo of one letter may be corrected to.
        real: Real words that resemble `guessed` ones, and must not be corrected.
    """

    phrases: Phrases
    items: Phrases = field(default_factory=lambda: Phrases({}))
    names: Phrases = field(default_factory=lambda: Phrases({}))
    guessed: tuple[str, ...] = ()
    real: frozenset[str] = frozenset()

    @cached_property
    def norm(self) -> Any:
        known = self.phrases.words | self.items.words | self.names.words | self.real
        return lru_cache(10_000)(partial(mended, known=known, guessed=self.guessed))


class Message(NamedTuple):
    """A parsed message. One that is too long to read has no words.

    Attributes:
        body: The writer's new text, without quoted mail. The words' offsets refer to it.
        text: `body` with spaces in place of addresses, telephone numbers and other noise.
        names: The word positions of each of the vocabulary's names, with its meaning.
        is_mail: Whether the message has the form of an e-mail.
    """

    body: str
    text: str
    words: list[Word]
    names: list[tuple[range, Any]]
    clauses: list[Clause]
    is_mail: bool


@lru_cache(64)  # a message is parsed again as the context of its reply
def parse(text: str, vocabulary: Vocabulary) -> Message:
    if len(text) > MAX_MESSAGE:
        return Message("", "", [], [], [], False)
    if len((nlp := _pipeline()).vocab) > _MOST_LEXEMES:
        _pipeline.cache_clear()
    body, is_mail, *_ = cut(text)
    if len(doc := nlp.make_doc(text := _plain(body))) <= MOST_TOKENS:
        doc.user_data.update(text=text, vocabulary=vocabulary)
        found = nlp(doc).user_data
        words, names, clauses = found["words"], found["names"], found["clauses"]
        load = sum(1 + AMOUNT_LOAD * bool(word.number) + NAME_LOAD * bool(word.item) for word in words)
        if load + NAME_LOAD * len(names) + CLAUSE_LOAD * len(clauses) <= MOST_LOAD:
            return Message(body, text, words, names, clauses, is_mail)
    return Message("", "", [], [], [], is_mail)


def as_phrase(name: str) -> str:
    """A name in the form in which a vocabulary lists it."""
    tokens = (token.text for token in _pipeline().make_doc(_plain(name)) if not token.text.isspace())
    return " ".join(mended(token, {token.lower()}, ()) for token in tokens) or name


def _plain(text: str) -> str:
    return _SAYS_NOTHING.sub(lambda found: " " * len(found[0]), text.translate(_PLAIN))


@cache
def _pipeline() -> Any:
    from spacy.language import Language  # seconds, so it is imported by the first message
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    nlp = Language(Vocab())
    nlp.tokenizer = Tokenizer(nlp.vocab, prefix_search=_PREFIX.search, infix_finditer=_INFIX.finditer)
    for component in (_spelling, _phrases, _amounts, _names, _clauses):
        Language.component(name := f"nego{component.__name__}", func=component)
        nlp.add_pipe(name)
    return nlp


def _with_norms(doc: "Doc", norms: Iterable[str]) -> "Doc":
    return doc.from_array("NORM", np.fromiter(map(doc.vocab.strings.add, norms), np.uint64))  # type: ignore[arg-type]


def _spelling(doc: "Doc") -> "Doc":
    """Set each token's norm to its corrected spelling."""
    norm, text = doc.user_data["vocabulary"].norm, doc.user_data["text"]
    spans = [(start, start + length) for start, length in doc.to_array(["IDX", "LENGTH"]).tolist()]
    norms = ["\n" if "\n" in (token := text[start:end]) else norm(token) for start, end in spans]
    doc.user_data.update(spans=spans, norms=norms)
    return _with_norms(doc, norms)


def _phrases(doc: "Doc") -> "Doc":
    """Make the tagged words. Of phrases that overlap, the longest wins."""
    vocabulary, spans, norms = (doc.user_data[name] for name in ("vocabulary", "spans", "norms"))
    items, phrases, ends, taken = vocabulary.items.meanings, vocabulary.phrases.meanings, {}, set[int]()
    found = vocabulary.items.spans(doc) + vocabulary.phrases.spans(doc)
    for start, end in sorted(found, key=lambda span: span[0] - span[1]):
        if taken.isdisjoint(range(start, end)):
            ends[start] = end
            taken.update(range(start, end))
    words = doc.user_data["words"] = []
    for at, text in enumerate(norms):
        if at in taken and at not in ends:
            continue
        end = ends.get(at, at + 1)
        text = " ".join(norms[at:end]) if at in ends else text
        if meaning := items.get(text) or phrases.get(text):
            words.append(Word(meaning.tag, text, spans[at][0], spans[end - 1][1], *meaning[4:]))
        elif text[0].isdecimal():
            start, end = spans[at]
            words.append(in_digits(text.replace("_", ""))._replace(text=text, start=start, end=end))
        elif _SAYS_SOMETHING.match(text) or text in vocabulary.names.words:
            words.append(Word("UNKNOWN", text, *spans[at]))
    return doc


def _amounts(doc: "Doc") -> "Doc":
    doc.user_data["words"] = with_amounts(doc.user_data["words"], doc.user_data["text"])
    return doc


def _names(doc: "Doc") -> "Doc":
    """Note the words at which the scenario's names stand."""
    names, spans, norms = doc.user_data["vocabulary"].names, doc.user_data["spans"], doc.user_data["norms"]
    found = names.spans(doc) + [(at, at + 1) for at, norm in enumerate(norms) if norm in names.meanings]
    starts, noted = [word.start for word in doc.user_data["words"]], []
    for start, end in sorted(found):
        first, last = np.searchsorted(starts, [spans[start][0], spans[end - 1][0]], "right").tolist()
        span = range(max(first - 1, 0), last)
        noted += [(span, each) for each in names.meanings[" ".join(norms[start:end])] if span]
    doc.user_data["names"] = noted
    return doc


def _clauses(doc: "Doc") -> "Doc":
    doc.user_data["clauses"] = find_clauses(doc.user_data["text"], doc.user_data["words"])
    return doc
