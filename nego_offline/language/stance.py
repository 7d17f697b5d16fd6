"""What a message says apart from its items: yes, no, goodbye, or small talk."""

from dataclasses import dataclass
from itertools import groupby

from .words import Word

_BREAKS = {"STOP", "COMMA", "QUESTION", "BUT"}
_YES = {"DEAL", "YES"}
_NO = {"REFUSE", "NO_DEAL", "NO", "NOT"}
_CONDITIONS = {"IF", "HEDGE", "WITHOUT", "MORE", "OR", "ALSO"}
# A yes counts only in a clause with nothing else in it, so "what's the deal" and "good grief" close no deal.
_PLAIN = _YES | {
    "FILLER",
    "I",
    "ME",
    "YOU",
    "MINE",
    "YOURS",
    "A",
    "THE",
    "AND",
    "TAKE",
    "GET",
    "WANT",
    "THEM",
}
_PLAIN |= {"THANKS", "SUGGEST", "GIVE", "SHARE", "ONLY", "LEAVE", "EARLIER"}


@dataclass(frozen=True)
class Stance:
    assents: bool  # there is a yes in it
    agrees: bool  # and nothing that takes it back
    refuses: bool
    leaves: bool
    final: bool
    adds: bool  # "and the ball too": its items amend the offer on the table
    limits: bool  # "just the ball": they do not
    recalls: bool  # "your first offer"
    small_talk: str  # its intent, if it makes no move


def find_stance(words: list[Word]) -> Stance:
    sequence = [word.tag for word in words]
    tags = set(sequence)
    asks = bool(tags & {"QUESTION", "WH"})
    # What follows a "but" is the answer: "not great, but fine"; "good, but no".
    answer = sequence[len(sequence) - sequence[::-1].index("BUT") :] if "BUT" in tags else sequence
    clauses = [set(clause) for is_break, clause in groupby(answer, _BREAKS.__contains__) if not is_break]
    says_yes = any(_YES & clause and clause <= _PLAIN for clause in clauses)
    says_yes |= "ITEM" in tags and bool(_YES & set(answer[:1]))
    assents = says_yes and not _NO & set(answer)
    # A mere "ok" may only lead into whatever the unknown words say.
    understood = "DEAL" in tags or "ITEM" in tags or sequence.count("UNKNOWN") <= 1
    agrees = assents and understood and not asks and not tags & _CONDITIONS
    refuses = bool(_NO & tags) and not (assents or asks or "HEDGE" in tags)
    return Stance(
        assents=assents,
        agrees=agrees,
        refuses=refuses
        and any(_is_refusal(set(c)) for b, c in groupby(sequence, _BREAKS.__contains__) if not b),
        leaves=bool(tags & {"NO_DEAL", "LEAVE"}) and not (asks or agrees or tags & {"IF", "WITHOUT", "BUT"}),
        final="FINAL" in tags and not agrees and not ("QUESTION" in tags and "ITEM" not in tags),
        adds=bool(tags & {"ALSO", "THROW"}) or sequence[:1] == ["AND"],
        limits="ONLY" in tags,
        recalls="EARLIER" in tags and "I" not in sequence[-3:] and not _NO & tags,
        small_talk=_small_talk(tags, asks),
    )


def _is_refusal(clause: set[str]) -> bool:
    """ "i can't do that" is one; "i don't follow" is not."""
    if "NOT" in clause and clause & (_YES | {"TAKE", "GIVE", "ITEM"}):
        return True
    return bool(clause & {"REFUSE", "NO_DEAL"}) or (bool(clause & _NO) and "UNKNOWN" not in clause)


def _small_talk(tags: set[str], asks: bool) -> str:
    if asks and tags & {"WANT", "ITEM", "WORTH", "GIVE", "SUGGEST", "TAKE", "FINAL"}:
        return "ask"
    if tags & {"WORTH", "WORTHLESS"} or ("ITEM" in tags and tags & {"NOT", "WITHOUT"}):
        return "inform"
    if "GREET" in tags and "ITEM" not in tags:
        return "greet"
    return "thank" if "THANKS" in tags and "ITEM" not in tags else "unclear"
