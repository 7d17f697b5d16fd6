"""What a message in a division reveals of its writer's values."""

from ..game import DivisionGame
from .claims import SPEAKER, Basis, find_claims, may_imply
from .words import tag_words


def find_remarks(game: DivisionGame, text: str) -> int:
    """The remarks as the code that a buffer stores."""
    return game.remarks_code(cares_in(text, game.items))


def cares_in(text: str, items: tuple[str, ...]) -> dict[str, bool]:
    """Whether the writer cares for each item remarked on, as in "hats are useless"."""
    words = tag_words(text, items)
    claims = find_claims(words) if may_imply(words) else []
    remarks = [claim for claim in claims if claim.basis is Basis.IMPLIED]
    return {m.item: claim.owner == SPEAKER for claim in remarks for m in claim.mentions if m.item}
