"""Cuts quoted mail and the signature from an e-mail."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mailparser_reply import EmailReplyParser

_PARSER = EmailReplyParser()
_WIDEST = 160  # characters of a line that the parser sees: its time grows with the square of that
_SIGN_OFF = re.compile(r"\W*(\w+\W*){0,4}|sent from.*|get outlook.*", re.IGNORECASE)
_POSTSCRIPT = re.compile(
    r"\W*(p\.? ?s|n\.?b|note|btw|but|if|only|unless|provided|subject to|pending|oh|also|and)\b", re.IGNORECASE
)
_SALUTATION = re.compile(r"(dear|hi|hello|hey|good \w+|greetings)\b.{0,40}|.{1,30},", re.IGNORECASE)
_NAME = r"[A-Z\u00c0-\u00de][\w'.-]*+|[\w.+-]++@\S++|www\.\S++|\d++|of|my|from|iPhone|all|team"
_NAMES = re.compile(rf"(?:(?:{_NAME})?+[ ,|&:/()+-]*+){{1,30}}+")
_BINDING = re.compile(
    r"(?i)\b(not?|if|only|subject|pending|unless|without|but|incl\w*|free|plus|cancel\w*)\b"
)


class Mail(NamedTuple):
    """A message in its parts.

    Attributes:
        body: The writer's new text.
        is_mail: Whether the message has the form of an e-mail.
        signature: The signature lines after the body.
        quoted: The lines of earlier mail, without their headers.
    """

    body: str
    is_mail: bool = False
    signature: tuple[str, ...] = ()
    quoted: tuple[str, ...] = ()


def cut(text: str) -> Mail:
    lines = [line.strip() for line in text.splitlines()]
    if sum(map(bool, lines)) < 2:
        return Mail(text)
    # Only line counts are used, since the parser rewrites the text. It would take a dash for a signature.
    own = [at for at, line in enumerate(lines) if line and not line.startswith(">")]
    shown = "\n".join(re.sub(r"^-(?!-)", "*", lines[at][:_WIDEST]) for at in own)
    reply, *earlier = _PARSER.read(shown).replies
    end = len(own) if reply.headers else len(reply.content.splitlines())  # an answer may be under the quote
    signature = end - len(reply.signatures.splitlines())
    if not (0 < signature < end and _SIGN_OFF.fullmatch(lines[own[signature]])):  # "Thanks, we can do 90"
        signature = end
    postscript = next((at for at in range(signature, end) if _POSTSCRIPT.match(lines[own[at]])), end)
    kept = {*own[len(reply.headers.splitlines()) : signature], *own[postscript:end]}
    body = "\n".join(line for at, line in enumerate(lines) if at in kept or not line).strip()
    greets = len(own) > 2 and bool(_SALUTATION.fullmatch(lines[own[0]]))
    headers = {line for each in earlier for line in each.headers.splitlines()}
    quoted = [line for at, line in enumerate(lines) if line.startswith(">") or at in own[end:]]
    quoted = [line.lstrip("> ") for line in quoted if line[:_WIDEST] not in headers]
    signed = tuple(lines[at] for at in own[signature:postscript])
    return Mail(body, greets or len(kept) < sum(map(bool, lines)), signed, tuple(quoted))


def unframed(text: str, earlier: Iterable[str]) -> str:
    """Strip an e-mail's salutation, signature and quotes if they say nothing new; else return it whole."""
    body, is_mail, signature, quoted = cut(text)
    if not is_mail:
        return text
    known = " ".join(" ".join(" ".join([each.body, *each.signature]) for each in map(cut, earlier)).split())
    if not all(" ".join(line.split()) in known for line in quoted):
        return text

    def is_frame(line: str) -> bool:
        return " ".join(line.split()) in known and bool(_NAMES.fullmatch(line)) and not _BINDING.search(line)

    first, _, rest = body.partition("\n")
    if rest and _SALUTATION.fullmatch(first) and is_frame(first.partition(" ")[2] or first):
        body = rest
    return "\n".join([body, *(line for line in signature if not is_frame(line))])
