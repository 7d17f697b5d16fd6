"""What a limit and a concession are in a division."""

from ...core.game import Array
from ...core.view import View
from ..bargaining.haggling import ShareHaggling


class DivisionHaggling(ShareHaggling):
    noticed = *ShareHaggling.noticed, "distance_to_own", "repeats_last", "hoarded", "kinds_shared", "evenness"
    listens = True  # its first offer hands over all that it has no use for, and has one chance to count

    def needless(self, view: View) -> Array:
        return view.move_feature("hoarded") > 1e-6
