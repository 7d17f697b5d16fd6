"""The words that the parser knows: phrases by tag, and the forms that an item's name takes."""

import re
from functools import lru_cache

from ....language.phrases import Word, expand, tagged
from ....language.pipeline import game_phrases

_COUNTS = {
    **dict.fromkeys(expand("single, a single"), 1),
    **dict.fromkeys(expand("a? couple/pair"), 2),
    **dict.fromkeys(expand("a/one third"), 1),  # of three, the only count that people divide so
    "two thirds": 2,
}

_PATTERNS = {  # apostrophes are dropped first, so "i'll" is "ill"
    # Who
    "I": "i, ill, il, id, im, ive, my share/part",
    "ME": "me, myself",
    "YOU": "you, u, ya, youll, youd, youre, you ll, yourself, your share/part",
    "MINE": "mine, for/to me/myself, my way",
    "YOURS": "yours, for/to you/u/yourself, your way",
    # Verbs
    "TAKE": "take, takes, taking, keep, keeps, keeping, kept, retain, took, have, having, grab, claim, hold",
    "GET": "get, gets, getting, got, receive, receives, receiving, end up with, settle for",
    "WANT": "want, wants, wanted, wanna, need, needs, needed, like, love, prefer, require, request, "
    "asking for, ask for, interested in, use, have/got to have/get/keep, gotta/must have/get/keep, care "
    "about/for, insist on",
    "GIVE": "provide, give, gives, giving, gave, offer, offering, offered, leave, leaves, leaving, spare, "
    "part "
    "with, concede, cede, lose, sacrifice, trade, let go, hand over, send, give up, giving up, do/live/go "
    "without, forget, drop",
    "LET": "let, letting, allow",
    "GIMME": "gimme, lemme, make it/that",
    "THROW": "throw/toss/add/include in?",
    "SHARE": "split, share, divide",
    "WITHOUT": "without, unless",
    # How many
    "A": "a, an",
    "THE": "the, those, these, my, your",
    "ALL": "all, both, every",
    "HALF": "half",
    "MOST": "most, majority, bulk, lions share",
    "SOME": "some, any, a little/bit/lot, a little bit, lots, plenty, enough, less",
    "OF": "of, out of",
    "PORTION": "package, packages, pack, packs, packet, packets, unit, units, bundle, bundles, bottle, "
    "bottles, case, cases, box, boxes, piece, pieces, portion, portions, ration, rations, bag, bags, "
    "supply, supplies, pkg, pkgs, parcel, parcels, jug, jugs, stack, stacks, log, logs, set, sets",
    "EACH": "each, of each/everything, of? each item/supply, of each of the supplies/items",
    "REST": "rest, remainder, remaining, everything/anything/all else, others, other "
    "items/stuff/things/objects, other two/2 items/things, whats/whatever/is left, leftovers, everything "
    "remaining",
    "EVERYTHING": "everything, it/them all, all the? items/objects, all of it/them, whole lot",
    "NOTHING": "nothing, none",
    "OTHER": "other",
    "MORE": "more, another, extra, additional",
    "THEM": "them, em, it",
    "ALSO": "also, too, as well, in addition",
    "LEAST": "at least, atleast, minimum",
    "ONLY": "only, just",
    "EXCEPT": "except for?, but not, minus, apart from, other than, besides",
    # Talk about values
    "WORTHLESS": "worthless, useless, are/is zero/0, no/zero/0 value/use/good/points/interest/worth, "
    "worth/mean/means nothing/zero/0, low/lowest/least/last priority/important/value",
    "WORTH": "worth, value, values, valued, valuable, points, point, important, priority, essential, vital, "
    "crucial, necessary",
    # Joints
    "AND": "plus, with, n, nd",
    "IF": "in exchange/return for?",
    "FOR": "for",
    "BECAUSE": "since",
    # Stances
    "DEAL": "accept, work, take it, can do that/it, do it, go for that/it, no objection/objections, "
    "deal with that",
    "YES": "y, not bad",
    "REFUSE": "too low/little/much, negative",
    "EARLIER": "your original/initial/first/opening, you originally/initially/first",
    "WISH": "i? hope you/your/the/we, enjoy your/the trip/time/stay/weekend, have fun, have a "
    "good/great/nice/wonderful/fun/safe time/trip, stay safe, nice/good/great talking/chatting",
    "SUGGEST": "how/what about/bout, what if, what do you say/think, would/do you mind, if you dont mind, "
    "why dont, id say, i propose/suggest/think/guess/said, i can do",
    "PROBE": "do/dont you need/like/value, do/dont you care about/for, are you interested in",
    "FILLER": "happy, glad, gladly, there, terms, proposal, instead, for now",
}
PHRASES = game_phrases(
    tagged(_PATTERNS) | {phrase: Word("NUMBER", number=n) for phrase, n in _COUNTS.items()}
)

# Everyday words one slip away from a known one. They are never "corrected".
REAL_WORDS = frozenset(
    "at ha has had hate hates hit hits hot hut heat chat cat cats rat rats bat bats eat fat sat hey "
    "her hand look looks took cook hook boot boots boo boom bill bills bell call calls fall hall tall "
    "wall bald bail bull balk bath best test rent rust real dead dear deals ideal meal heal deaf dual "
    "teal seal make fake sake talk tale went wait wand wont live five gift gone none line life lake bike "
    "nice mind fire find wine nine mile feed seed deed deep weep kept heave save wave tree threw there "
    "tour hour fours your ours pair hair car cars can map gap tap cup camp clap caps each else less last "
    "lest east tow too toe own owe once".split()
)

SYNONYMS = {
    "ball": ("basketball", "basket ball", "bball", "baseball", "football"),
    "hat": ("cap",),
    "firewood": ("fire wood", "wood", "fire", "fw"),
}

# "The water" is all of it, where "the hat" is one; and "i need water" names no amount at all.
MASS_NOUNS = frozenset(
    "food water firewood wood fuel gas oil coal money cash gold silver iron steel stone ore wool grain wheat "
    "rice flour sugar salt bread meat fish cheese fruit milk coffee tea wine beer juice medicine equipment "
    "furniture luggage clothing gear land space time energy power storage memory software art jewelry "
    "jewellery ice sand paper soap rope timber lumber cloth corn sheep cattle stock staff budget".split()
)
_IRREGULAR = (("mouse", "mice"), ("goose", "geese"), ("person", "people"), ("leaf", "leaves"))


def spoken(item: str) -> str:
    """A name such as "sleeping_bag" as it is said."""
    return " ".join(item.replace("_", " ").split()) or item


@lru_cache(1024)
def is_mass(item: str) -> bool:
    return spoken(item).lower().rpartition(" ")[2] in MASS_NOUNS


def forms(name: str) -> tuple[str, str]:
    """The singular and the plural of a name that is given as either."""
    if irregular := next((pair for pair in _IRREGULAR if name in pair), None):
        return irregular
    if re.search(r"[a-z]{2}[^sui]s$", name) or name.endswith("ies"):
        if re.search(r"(ss|x|ch|sh|[at]to)es$", name):
            return name[:-2], name
        if name.endswith("ies") and not re.search(r"^.ies$|(cook|mov|brown|hood)ies$", name):
            return name[:-3] + "y", name
        return name[:-1], name
    if re.search(r"[^aeiou]y$", name):
        return name, name[:-1] + "ies"
    if re.search("(knife|loaf|shelf|scarf)$", name):
        return name, re.sub("fe?$", "ves", name)
    return name, name + ("es" if name.endswith(("s", "x", "ch", "sh", "ato")) else "s")


def counted(count: int, item: str) -> str:
    name = spoken(item)
    return f"{count} {name if is_mass(item) or not name[-1].islower() else forms(name)[count != 1]}"
