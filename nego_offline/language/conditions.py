"""Finds the conditions on a yes or an offer that no game can grant: delivery, an extra, a later approval."""

import re
from collections.abc import Callable

from .clauses import Clause

# Patterns run over a clause's tokens: in lower case, without apostrophes, with placeholders such as #item.
_SUPPOSES = re.compile(
    r"(?<!know )(?<!wonder )(?<!wondering )(?<!wondered )(?<!see )(?<!ask )(?<!sure )(?<!even )(?<!as )"
    r"(?<!check )(?<!curious )(?<!or )\b(only if|if|iff|(as|so) long as|provided(?! by| a | for)|providing (that|it|you (can|will))"
    r"|assuming|presuming|unless|(on|under|with) (the |one )?(condition|proviso|understanding)"
    r"|subject to|(contingent|conditional|dependent|depending|depends) (on|upon)|pending|minus|only (when|after|with)"
    r"|(once|after|as soon as|until) (i|ive|my|you|youve|it|its|we)\b(?! (all|both|agree|have a deal|can)))\b.*"
)
_SERVICE = (
    r"deliver(?! (a|value|on))|ship|(bring|drop|drive|carry|hold|sign) (it|them|the|#item)|mail|post|install|assemble|fix|repair|replace|clean|wash|fill"
    r"|service|reserve|wrap|load|guarantee|refund|pick (it|them) up|collect|come get|owe me"
    r"|(pay|cover) (for )?(the |my )?(ship|deliver|post|tax|fee|gas|transport)\w*"
)
_TERMS = re.compile(
    r"\b(deliver(y|ed)|shipp(ing|ed)|postage|freight|installed|assembled|to my (door|house|place|home|address)"
    r"|warrant(y|ee)|money back|refund(able)?|return policy|trial period|(tax|taxes|vat|fees) (included|paid|on you)"
    r"|(throw|throws|threw|throwing|toss|chuck) (it |them |\w+ \w+ )?in\b(?! #| (the|a|an|one|both|another|that) #)"
    r"|thrown in|(with|and|plus|w) (a )?free \w+|(?<!not )(?<!is )included\b|incl\b"
    rf"|(you|u|youll|youd) (will |can |could |also |have to |need to |must |gotta |better )?({_SERVICE})\b"
    r"|^(just |but |and |please )*(deliver|ship|hold|reserve) (it|them|the)\b(?! for me$)"
    r"|instal+ments?|payment plan|layaway|on credit|i ?o ?u|payday|paycheck|half (now|today|up ?front|down)"
    r"|the rest (later|next|on|in|when|after|by|tomorrow)|pay (you |it )?(later|next|in (a|#\w*) (week|month))"
    r"|gift ?cards?|vouchers?|coupons?|store credit|bitcoins?|btc|eth|ethereum|crypto|usdt|dogecoin|trade in\b"
    r"|(wife|husband|spouse|partner|boss|manager|mom|mum|dad|parents?|mechanic|bank|team) .*"
    r"(approv|sign|agree|okay|ok\b|say|confirm|decide|check|look|inspect)"
    r"|(ask|check with|talk to|run it by|clear it with|confirm with) (my|the) \w+"
    r"|(need|want|have|like|got) to (see|test|try|check|inspect|look|ride|drive).* (first|before)"
    r"|(next|another) (round|time|game)|me a favou?r).*"
)
_DEMANDS = re.compile(
    r"^(but|however|though|just) ((\w+ ){1,3}(ha(s|ve) to|needs? to|must|gotta|better)\b(?<!i must)(?<!i have to)(?<!i need to)(?<! a better)(?<!ly better)"
    r"|(i|id|ill) (also )?(need|want|expect) (?!to )|only|first|make sure|not (until|before|without))"
)
_THEN_A_DEAL = re.compile(
    r"^(and|then) (\w+ ){0,4}(deal|im in|sold|take it|its yours|were (good|done)|#\w+)\b"
)
# A clause of these words alone is about the bargain itself: "if that works for you".
_BARGAINING = frozenset(
    "i im id ill ive me my mine you u youre youd youll youve your yours we were us our it its that thats this "
    "these those them they the a an is are be am was do does did can could would will cant dont not no to for of "
    "at on with by in and or but so then there here both all any still really just only also too very more less "
    "if as long provided assuming unless however though please now today tonight right away quickly cash pay up "
    "down like want wants need needs have has got get take give keep leave let make go come meet move find see "
    "say think feel know sound sounds seem seems work works suit suits help helps interest interests interested "
    "ok okay alright fine good fair reasonable acceptable agreeable amenable satisfactory possible doable happy "
    "cool comfortable willing able ready open serious prefer insist agree agreed accept consider reconsider "
    "settle close proceed finalize complete conclude reach adjust revise match stretch lower raise increase "
    "reduce drop budge mind deal offer offers proposal counteroffer counter price terms amount figure budget "
    "trade split agreement compromise middle halfway ground best lowest highest final much what how case way "
    "rest everything else other others instead sell buy purchase off first bit little available well one further negotiate discuss adjustments changes".split()
)
_SUBJECTS = set(
    "lets to i im id ive ill we it its this that thats the your thank thanks which and but so".split()
)
_OWN_PROMISE = re.compile(
    r"\b(i|ill|we)( can| could| will)? (pick|come|collect|pay (in )?cash|buy|bring (the )?cash)"
)
_WAIVED = re.compile(r"\b(no|without|forget|dont (need|want|worry)|not need|never mind|skip)\b")


def find_condition(
    text: str,
    clauses: list[Clause],
    is_bargain: Callable[[Clause], bool],
    own_terms: Callable[[Clause, str], object],
) -> str | None:
    """The words of the first condition in a message that has a yes or an offer.

    Args:
        text: The message.
        clauses: Its clauses.
        is_bargain: Whether a clause states an offer of the game's own, as "if I get the hats" does.
        own_terms: Whether a clause, given with its tokens as text, has a condition that is particular to the game.
    """
    stakes = {c.sentence for c in clauses if {"YES", "DEAL", "CLOSE"} & set(c.tags) or is_bargain(c)}
    for at, clause in enumerate(clauses if stakes else []):
        said, plain = " ".join(clause.tokens), is_bargain(clause)
        following = " ".join(clauses[at + 1].tokens) if at + 1 < len(clauses) else ""
        own = [each for each in clauses if each.sentence == clause.sentence]
        bears = clause.sentence in stakes or own[0].tags[0] == "BUT" or len(own) == 1
        supposed = _SUPPOSES.search(said) if bears else None
        if supposed and supposed.start() and _is_foreign(supposed[0]) and "#" not in supposed[0]:
            return _words_of(text, clause, supposed.start())
        if (term := _TERMS.search(said)) and not _WAIVED.search(said[: term.start()]):
            return _words_of(text, clause)
        after_yes = any(
            {"YES", "DEAL", "CLOSE"} & set(each.tags) or is_bargain(each)
            for each in clauses[max(at - 2, 0) : at]
        )
        orders = (
            clause.tokens[0] not in _SUBJECTS and len(clause.tokens) < 10 and _THEN_A_DEAL.search(following)
        )
        demands = orders or (after_yes and _DEMANDS.search(said))
        if own_terms(clause, said) or ((supposed or demands) and not plain and _is_foreign(said)):
            return _words_of(text, clause)
    return None


def _is_foreign(said: str) -> bool:
    """Whether words speak of something besides the bargain."""
    others = [token for token in said.split() if token not in _BARGAINING and not token.startswith("#")]
    return bool(others) and not _OWN_PROMISE.search(said)


def _words_of(text: str, clause: Clause, offset: int = 0) -> str:
    """The clause as it was written, from the token at an `offset` in its tokens' text."""
    skipped = " ".join(clause.tokens)[:offset].count(" ")
    lengths = [
        1 if tag.startswith("#") else len(w.text.split())
        for w, tag in zip(clause.words, clause.tags, strict=True)
    ]
    first = max(at for at in range(len(lengths)) if sum(lengths[:at]) <= skipped)
    return text[clause.words[first].start : clause.words[-1].end]
