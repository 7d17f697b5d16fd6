"""Corrects typos and expands chat shorthand."""

import re
from collections.abc import Container, Iterable

APOSTROPHES = str.maketrans("", "", "'`\u2019")  # dropped, so that "i'll" is "ill"
_SHORTHAND = dict(
    pair.split("=")
    for pair in "tht=that r=are urs=yours wit=with wiv=with dat=that thts=thats hw=how abt=about wud=would "
    "wld=would cud=could cld=could pls=please plz=please wat=what wht=what gud=good gd=good wrks=works "
    "wrk=work tak=take tke=take ur=your wil=will fr=for snds=sounds soundz=sounds oki=ok okie=ok okies=ok "
    "oky=ok okai=ok aight=alright ight=alright alrite=alright allright=alright yah=yeah yeh=yeah yas=yes "
    "yess=yes dealio=deal deel=deal acept=accept accpt=accept accep=accept agre=agree agred=agreed "
    "sr=senior snr=senior jr=junior qtrly=quarterly insted=instead "
    "thnx=thanks thanx=thanks tmrw=tomorrow dnt=dont cnt=cant woud=would ofer=offer perfct=perfect".split()
)
_HELD_KEY = re.compile(r"(.)\1{2,}")


def mended(typed: str, known: Container[str], guessed: Iterable[str]) -> str:
    """Correct a typed word to a known one. Any single-letter typo is fixed only for `guessed` words."""
    typed = typed.lower().translate(APOSTROPHES) or typed
    if typed in known or not (typed.isalpha() and len(typed) < 30):
        return typed
    if typed in _SHORTHAND:
        return _SHORTHAND[typed]
    slips = [_HELD_KEY.sub(kept, typed) for kept in (r"\1", r"\1\1")]
    slips.append(typed[:-1] if typed[-2:-1] == typed[-1] not in "sl" else typed)
    swaps = (typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] for at in range(1, len(typed) - 1))
    if word := next((word for word in (*slips, *(swaps if len(typed) > 3 else ())) if word in known), None):
        return word
    near = [word for word in guessed if len(typed) > 2 and _is_slip(typed, word)]
    return min(near, key=lambda word: word.endswith("s") != typed.endswith(("s", "z")), default=typed)


def _is_slip(typed: str, word: str) -> bool:
    """Whether a letter is added, dropped, changed or swapped, or a space is missing, as in "theball"."""
    if abs(len(typed) - len(word)) > 1:
        return typed.endswith(word) and typed.removesuffix(word) in ("the", "and", "all")
    # Short words have too many neighbours for a changed first letter to be a slip.
    if len(word) <= 4 and typed[0] != word[0] and not set(typed) <= set(word):
        return False
    slips = (at for at, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b)
    same = next(slips, min(len(typed), len(word)))
    a, b = typed[same:], word[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
