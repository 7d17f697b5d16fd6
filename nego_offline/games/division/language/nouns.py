"""The forms that an item's name takes."""

import re

SYNONYMS = {
    "ball": ("basketball", "basket ball", "bball", "baseball", "football"),
    "hat": ("cap",),
    "firewood": ("fire wood", "wood", "fire"),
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
