"""Finds what a message says apart from its items: yes, no, goodbye, or small talk."""

from dataclasses import dataclass

from ....language.phrases import Word, after_last_but, split_at, tags_of

_BREAKS = {"STOP", "COMMA", "QUESTION", "BUT"}
_YES = {"DEAL", "YES"}
_NO = {"REFUSE", "NO_DEAL", "NO", "NOT"}
_CONDITIONS = {"IF", "HEDGE", "WITHOUT", "MORE", "OR", "ALSO"}
_DEMANDS = {"WANT", "GIVE", "TAKE", "GET", "GIMME", "NUMBER"}
_NEUTRAL = set(
    "FILLER I ME YOU MINE A THE AND TAKE GET WANT THEM THANKS SUGGEST SOME GIVE SHARE EARLIER".split()
)
_AUXILIARIES = {"is", "are", "do", "does", "can", "could", "would", "will", "shall", "may"}
_SUBJECTS = {"i", "you", "we", "that", "it", "this"}


@dataclass(frozen=True)
class Stance:
    assents: bool  # there is a yes in it
    confirms: bool  # and no question or condition, so that beside the offer on the table it closes the deal
    agrees: bool  # and it closes the deal by itself
    refuses: bool
    leaves: bool
    final: bool
    adds: bool  # "and the ball too": its items amend the offer on the table
    limits: bool  # "just the ball": they do not
    recalls: bool  # "your first offer"
    small_talk: str  # its intent, if it makes no move


def find_stance(words: list[Word], heard: list[Word]) -> Stance:
    """Find a message's stance. `heard` is the message before."""
    words = _without_wishes(words) if "WISH" in tags_of(words) else words
    tags, answer = tags_of(words), after_last_but(words)
    every = split_at(_BREAKS, words)
    clauses = split_at(_BREAKS, answer) if "BUT" in tags else every
    asks = bool(tags & {"QUESTION", "WH", "PROBE"}) or any(map(_is_inverted, every))
    yeses = list(filter(_is_yes, clauses)) if tags & _YES else []
    others = {word.tag for clause in clauses if clause not in yeses for word in clause}

    opens_with_yes = "ITEM" in tags and _YES & tags_of(answer[:1])
    assents = bool(yeses or opens_with_yes) and not _NO & tags_of(answer)
    confirms = assents and not asks and not tags & _CONDITIONS
    if any("DEAL" in tags_of(clause) for clause in yeses):
        agrees = confirms and not others & _DEMANDS
    else:  # A mere "ok" may lead into something else, or answer an open question.
        agrees = confirms and others <= {"THANKS", "FILLER"} and not tags_of(heard) & {"WH", "PROBE"}

    return Stance(
        assents=assents,
        confirms=confirms,
        agrees=agrees,
        refuses=not (assents or asks or "HEDGE" in tags) and any(map(_is_refusal, every)),
        leaves=bool(tags & {"NO_DEAL", "LEAVE"}) and not (asks or agrees or tags & {"IF", "WITHOUT", "BUT"}),
        final="FINAL" in tags and not agrees and not (asks and "ITEM" not in tags),
        adds=bool(tags & {"ALSO", "THROW"}) or tags_of(words[:1]) == {"AND"},
        limits="ONLY" in tags,
        recalls="EARLIER" in tags and not (asks or _NO & tags),
        small_talk=_small_talk(tags, asks),
    )


def _without_wishes(words: list[Word]) -> list[Word]:
    """Take "i hope you don't get cold" for a courtesy, whatever its words would mean elsewhere."""
    kept, wishing = [], False
    for word in words:
        wishing = wishing and word.tag not in ("STOP", "QUESTION", "BUT", "IF", "ITEM")
        if not wishing:
            wishing = word.tag == "WISH"
            kept.append(word._replace(tag="THANKS") if wishing else word)
    return kept


def _is_inverted(clause: list[Word]) -> bool:
    """Whether a clause is a question without its mark, such as "is that fair"."""
    return len(clause) > 2 and clause[0].text in _AUXILIARIES and clause[1].text in _SUBJECTS


def _is_yes(clause: list[Word]) -> bool:
    """Whether a clause is the speaker's own yes: not "what's the deal", "be fair" or "accept my offer"."""
    tags, texts = tags_of(clause), [word.text for word in clause]
    urges = texts[0] == "be" or {"my", "mine"} & set(texts) or (texts[0] == "please" and "DEAL" in tags)
    about_listener = "YOU" in tags and not tags & {"TAKE", "GET"}
    return bool(_YES & tags) and tags <= _YES | _NEUTRAL and not (urges or about_listener)


def _is_refusal(clause: list[Word]) -> bool:
    """Whether a clause refuses, as "i can't do that" does and "i don't follow" does not."""
    tags = tags_of(clause)
    if tags & {"REFUSE", "NO_DEAL"} or ("NOT" in tags and tags & {*_YES, "TAKE", "GIVE", "ITEM"}):
        return True
    return bool(tags & _NO) and "UNKNOWN" not in tags


def _small_talk(tags: set[str], asks: bool) -> str:
    if asks and (tags & {"WANT", "ITEM", "WORTH", "PROBE"} or ("UNKNOWN" not in tags and len(tags) > 2)):
        return "ask"
    if tags & {"WORTH", "WORTHLESS"} or ("ITEM" in tags and tags & {"NOT", "WITHOUT"}):
        return "inform"
    if "GREET" in tags and "ITEM" not in tags:
        return "greet"
    return "thank" if "THANKS" in tags and "ITEM" not in tags else "unclear"
