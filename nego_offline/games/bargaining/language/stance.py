"""Finds what a message in a sale says apart from its price: yes, no, goodbye, or small talk."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ....core.turn import Turn
from ....language.phrases import Word, after_last_but, split_at, tags_of

_BREAKS = {"STOP", "COMMA", "QUESTION", "BUT", "BECAUSE"}
_YES = {"YES", "DEAL", "CLOSE"}
_NO = {"REFUSE", "TOO", "NO", "NOT"}
_PLAIN = {*_YES, "FILLER", "ARTICLE", "AND", "FOR", "THANKS", "MONEY", "NUMBER", "OFFER", "HANDOVER"}
_DOUBTS = {"IF", "HEDGE", "HAGGLE", "TOO", "OR", "REFUSE", "BOUND", "EXTRA"}
_SHORT = 16  # words
_AUXILIARIES = set("is are was do does did can could would will has have shall any".split())
_SHORT_ANSWER = re.compile(r"((ye\w+|no) )?(it|they|there) (is|are|does|do|has|have)(nt| not)?")
_SUBJECTS = set("i you u we that it this there they the".split())


@dataclass(frozen=True)
class Stance:
    agrees: bool  # it closes the deal by itself
    plain: bool  # it is short, with no question or condition, so the other side's price in it is a yes
    refuses: bool
    leaves: bool
    final: bool
    firm: bool  # "that's as low as i go"
    small_talk: str  # its intent, if it makes no move


def find_stance(words: list[Word], heard: Turn | None) -> Stance:
    """Find a message's stance. `heard` is the message before."""
    tags, answer, every = tags_of(words), after_last_but(words), split_at(_BREAKS, words)
    questions, clauses = _questions(words, every), split_at(_BREAKS, answer) if "BUT" in tags else every
    yeses = [clause for clause in clauses if _is_yes(clause) and clause not in questions]
    others = [tags_of(clause) for clause in clauses if clause not in yeses]
    refusal = bool(tags & _NO) and any(map(_is_refusal, every))
    doubts = bool(tags & {"IF", "HEDGE"} or tags_of(answer) & _DOUBTS)
    doubts |= refusal and any(map(_is_refusal, clauses))

    # A mere "ok" may lead into something else, or answer a question about the item.
    answers_question = (heard is not None and heard.intent in ("ask", "greet")) or any(
        _SHORT_ANSWER.fullmatch(" ".join([word.text for word in clause])) for clause in clauses
    )
    winds_up = all(other <= {"FILLER"} or other & {"THANKS", "HANDOVER"} for other in others)
    firm_yes = any(tags_of(clause) & {"DEAL", "CLOSE"} for clause in yeses)
    agrees = bool(yeses) and not doubts and (firm_yes or (winds_up and not answers_question))
    return Stance(
        agrees=agrees,
        plain=not (doubts or questions) and len(words) <= _SHORT,
        refuses=refusal and not (answers_question and not tags & {"TOO", "REFUSE", "OFFER"}),
        leaves="LEAVE" in tags
        and not _denies(words, "LEAVE")
        and not (questions or agrees or tags & {"IF", "BUT", "OR"}),
        final="FINAL" in tags
        and not _denies(words, "FINAL")
        and not agrees
        and not any("FINAL" in tags_of(c) for c in questions),
        firm="FIRM" in tags and not questions,
        small_talk=_small_talk(words, tags, bool(questions)),
    )


def _questions(words: list[Word], clauses: list[list[Word]]) -> list[list[Word]]:
    """The clauses that ask something, with the mark or without."""
    marked = {word.end for word, mark in pairwise(words) if mark.tag == "QUESTION"}

    def asks(clause: list[Word]) -> bool:
        first, second, *_ = [*" ".join(word.text for word in clause[:2]).split(), "", ""]
        inverted = first in _AUXILIARIES and second in _SUBJECTS and clause[0].tag != "DEAL"
        opens_with_wh = clause[0].tag == "WH" or first in ("how", "hows", "what")
        return clause[-1].end in marked or inverted or opens_with_wh

    return [clause for clause in clauses if asks(clause)]


def _denies(words: list[Word], tag: str) -> bool:
    """Whether a phrase is denied, as it is in "i don't want to walk away"."""
    said = " ".join("STOP" if word.text in ("so", "then", "i", "ill") else word.tag for word in words)
    return bool(re.search(rf"NOT ((FILLER|OFFER|MY|ARTICLE) ){{0,3}}{tag}", said))


def _is_yes(clause: list[Word]) -> bool:
    """Whether a clause is the speaker's own yes: not "it works well", "it's a great deal" or "be fair"."""
    if not (tags := tags_of(clause)) & _YES:
        return False
    texts = [word.text for word in clause]
    if "CLOSE" in tags:
        return not tags & {"NOT", "AND"} or tags <= _PLAIN - {"OFFER"}
    about_item = texts[0] in ("it", "its", "this") and not {"sounds", "me"} & set(texts) and len(texts) > 1
    urges = texts[0] in ("be", "please")
    wishes = "OFFER" in tags and not tags & {"MONEY", "NUMBER"}  # "i want a good deal"
    return tags <= _PLAIN and not (about_item or urges or wishes)


def _is_refusal(clause: list[Word]) -> bool:
    """Whether a clause refuses, as "i can't do that" does and "it has no scratches" does not."""
    tags = tags_of(clause)
    if tags & {"REFUSE", "TOO"}:
        return True
    # The "not" must bear on the yes or the offer: "i won't go that low", not "you can't go wrong".
    order = " ".join(word.tag for word in clause if word.tag != "FILLER")
    if re.search(r"NOT (ARTICLE )?(YES|DEAL|CLOSE|OFFER)", order) and clause[0].text not in ("you", "it"):
        return True
    return bool(tags & {"NO", "NOT"}) and "UNKNOWN" not in tags


def _small_talk(words: list[Word], tags: set[str], asks: bool) -> str:
    known = tags - {"UNKNOWN", "STOP", "COMMA", "QUESTION", "NUMBER", "MONEY"}
    if "GREET" in tags and not (asks and tags & {"UNKNOWN", "HAGGLE"} and "INTEREST" not in tags):
        return "greet"
    if not (known or (asks and words[0].text in _AUXILIARIES)):
        return "unclear"
    if asks:
        return "ask"
    return "thank" if "THANKS" in tags and len(words) < 10 else "inform"
