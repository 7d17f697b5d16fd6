"""A short evaluation, for a test that is about something else. Notebooks' kernels import it too."""

from nego_offline.evaluation import metrics
from nego_offline.games.bargaining.scripts import BargainingScripts
from nego_offline.games.price import limits
from nego_offline.games.price.scripts import PriceScripts


def shorten(assign=setattr):
    """One script on the spoken games' panels, and fewer resamples."""
    for scripts in (BargainingScripts, PriceScripts):
        assign(scripts, "panel", {"steady": scripts.panel["steady"]})
    assign(BargainingScripts, "pressure", {"wall-8": BargainingScripts.pressure["wall-8"]})
    assign(limits, "HAGGLERS", {"splitter": limits.HAGGLERS["splitter"]})
    assign(metrics, "RESAMPLES", 50)
