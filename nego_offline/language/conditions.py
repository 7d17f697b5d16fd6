"""Finds the conditions on a yes or an offer that no game can grant: delivery, an extra, a later approval."""

import re
from collections.abc import Callable
from functools import cache

from .clauses import Clause


def any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern over a clause's tokens: in lower case, without apostrophes, and with placeholders."""
    return re.compile(rf"(?<![\w#])(?:{'|'.join(patterns)})(?!\w)")


_SUPPOSES = any_of(
    r"(?<!know )(?<!wonder )(?<!wondering )(?<!see )(?<!ask )(?<!sure )(?<!even )(?<!as )(?<!or )(only )?if",
    r"(as|so) long as|provided(?! by| a | for)|providing (that|it|my|you (?!with)\w+)|assuming|presuming",
    r"unless|subject to|pending|minus(?! #)|only (when|after|with)|^(should|were) (the|my|it|he|she|they)",
    r"(on|under|with) (the |#one )?(condition|proviso|understanding)",
    r"(contingent|conditional|dependent|depending|depends) (on|upon)",
    r"(once|after|as soon as|until) (i|ive|my|you|youve|it (is|has|passes)|its|we)(?! (all|both|agree|can))",
)
_TERMS = any_of(
    r"deliver(y|ed)|shipp(ing|ed)|postage|posted|couriered|freight|installed|assembled|dropped (off|at"
    r"|round)",
    r"(to|at) my (door|doorstep)|^(just |but |and |please )*(deliver|ship|hold|reserve) (it|them|the)",
    r"(you|u|youll|youd) (will |can |could |also |have to |need to |must |gotta |better )?"
    r"(deliver(?! (a|value|on))|ship|mail|post|install|assemble|fix|repair|replace|clean|wash|service|reserve"
    r"|load|guarantee|refund|collect|come get|owe me|(bring|drive|carry|hold|sign|pick) (it|them|the|#item)"
    r"|drop (\w+ )?(off|at)"
    r"|(pay|cover) (for )?(the |my )?(ship|deliver|post|tax|fee|gas|transport)\w*)",
    r"warrant(y|ee)|money back|refund(able)?|return policy|trial period|me a favou?r",
    r"(tax|taxes|vat|fees) (paid|on you)|(?<!not )(?<!is )included|incl|thrown in|(with|and|plus"
    r"|w) (a )?free",
    r"(throw|throws|threw|throwing|toss|chuck) (it |them |\w+ \w+ )?in(?! (the |an? |both |another )?#)",
    r"instal+ments?|payment plan|layaway|on credit|iou|payday|paycheck|half (now|today|up ?front|down)",
    r"the rest (later|next|on|in|when|after|by|tomorrow)|pay (you |it )?(later|next|in (a|#\w*) (week"
    r"|month))",
    r"gift ?cards?|vouchers?|coupons?|store credit|bitcoins?|btc|eth|ethereum|crypto|usdt|dogecoin",
    r"(wife|husband|spouse|partner|boss|manager|mom|mum|dad|parents?|mechanic|bank) (has|needs|must|will"
    r"|gets)"
    r" .{0,200}(approve|sign|agree|okay|ok|say|confirm|decide|check|look|inspect|see)",
    r"(ask|check with|talk to|run it by|clear it with|confirm with) (my|the) \w+",
    r"(need|want|have|like|got) to (see|test|try|check|inspect|look|ride|drive).{0,200} (first|before)",
    r"(next|another) (round|game)|#item (by|before) (\w+day|tomorrow|tonight|noon)",
)
_DEMANDS = any_of(
    r"^(i|id) (also )?(want|expect) (the|a|your|some)",
    r"^(but|however|though|just) (?!i )(\w+ ){1,3}(ha(s|ve) to|needs? to|must|gotta)",
    r"^(but|however|though|just) ((i|id|ill) (also )?(need|want|expect)(?! to)|only|first|make sure"
    r"|not until)",
)
_THEN_A_DEAL = any_of(r"^(and|then) (\w+ ){0,4}(deal|im in|say yes|take it|its yours|buyer|sale|were good)")
_YES = {"YES", "DEAL", "CLOSE"}
_TAKES_IT = any_of(r"im in|ill (have|buy|take)|a (buyer|sale)")
_OWN_PROMISE = any_of(
    r"(i|ill|we)( can| could| will)? (pick|come|collect|pay (in )?cash|buy|bring (the )?cash)"
)
_WAIVED = any_of(r"no|without|forget|dont (need|want|worry)|not need|never mind|skip")
_NAMES_OFFER = re.compile(r"#(?!one|count)")
_SUBJECTS = set(
    "i im id ive ill we lets it its this that thats the your thank thanks which and but so to".split()
)
# A clause of these words alone is about the bargain itself: "if that works for you".
_BARGAINING = _SUBJECTS | set(
    "me my mine you u youre youd youll youve yours were us our these those them they a an is are be am was "
    "do does did can could would will cant dont not no for of at on with by in or then there here both all "
    "any still really just only also too very more less if as long provided assuming unless however though "
    "please now today tonight right away quickly cash pay up down like want wants need needs have has got "
    "get take give keep leave let make go come meet move find see say think feel know sound sounds seem "
    "seems work works suit suits help helps interest interests interested ok okay alright fine good fair "
    "reasonable acceptable agreeable amenable satisfactory possible doable happy cool comfortable willing "
    "able ready open serious prefer insist agree agreed accept consider reconsider settle close proceed "
    "finalize complete conclude reach adjust revise match stretch lower raise increase reduce drop budge "
    "mind deal offer offers proposal counteroffer counter price terms amount figure budget trade split "
    "agreement compromise middle halfway ground best lowest highest final much what how case way rest "
    "everything else other others instead sell buy purchase off first bit little available well one further "
    "negotiate discuss adjustments changes asked note closer".split()
)


def says_yes(clause: Clause) -> bool:
    return not _YES.isdisjoint(clause.tags) or bool(_TAKES_IT.search(clause.said))


def only_quotes(clause: Clause) -> bool:
    """Whether a clause tells of another price, as "they cost 90 with shipping" does."""
    return "REFERENCE" in clause.tags and not ("OFFER" in clause.tags or says_yes(clause))


def find_condition(
    text: str,
    clauses: list[Clause],
    is_bargain: Callable[[Clause], bool],
    has_terms: Callable[[Clause], object],
) -> str | None:
    """The words of the first condition in a message, were it a yes or an offer.

    Args:
        text: The message.
        clauses: Its clauses.
        is_bargain: Whether a clause states an offer of the game's own, as "if I get the hats" does.
        has_terms: Whether a clause has a condition that is particular to the game.
    """

    @cache  # each of a clause's neighbours may ask
    def binds(at: int) -> bool:
        return says_yes(clauses[at]) or is_bargain(clauses[at])

    def bears(at: int) -> bool:
        """In a sentence of its own with nothing at stake, an "if" is about something else."""
        near = range(len(clauses))[max(at - 9, 0) : at + 9]
        sentence = [each for each in near if clauses[each].sentence == clauses[at].sentence]
        return len(sentence) == 1 or clauses[sentence[0]].tags[0] == "BUT" or any(map(binds, sentence))

    for at, clause in enumerate(clauses):
        said = clause.said
        if (supposed := _SUPPOSES.search(said)) and len(clauses) > 3 and not bears(at):
            supposed = None
        rest = said[supposed.start() :] if supposed else ""
        if supposed and supposed.start() and _is_foreign(rest) and not _NAMES_OFFER.search(rest):
            return _words_of(text, clause, said[: supposed.start()].count(" "))
        term = not only_quotes(clause) and _TERMS.search(said)
        if (term and not _WAIVED.search(said[: term.start()])) or has_terms(clause):
            return _words_of(text, clause)
        following = clauses[at + 1].said if at + 1 < len(clauses) else ""
        orders = (
            clause.tokens[0] not in _SUBJECTS and len(clause.tokens) < 10 and _THEN_A_DEAL.search(following)
        )
        demands = _DEMANDS.search(said) and any(map(binds, range(max(at - 2, 0), at)))
        if (supposed or orders or demands) and not is_bargain(clause) and _is_foreign(said):
            return _words_of(text, clause)
    return None


def _is_foreign(said: str) -> bool:
    """Whether words speak of something besides the bargain."""
    others = [token for token in said.split() if token not in _BARGAINING and not token.startswith("#")]
    return bool(others) and not _OWN_PROMISE.search(said)


def _words_of(text: str, clause: Clause, skipped: int = 0) -> str:
    """The clause as it was written, without so many of its first tokens."""
    for word, tag in zip(clause.words, clause.tags, strict=True):
        if (skipped := skipped - (1 if tag.startswith("#") else len(word.text.split()))) < 0:
            break
    return text[word.start : clause.words[-1].end]
