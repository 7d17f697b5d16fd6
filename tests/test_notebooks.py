from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
SMALL = """
import sys
from functools import partial
from nego_offline.evaluation import estimate
from nego_offline.games.division import simulated
sys.path.append({tests!r})
import panels
panels.shorten()
estimate.DRAWS = 2
simulated.simulate_corpus = partial(simulated.simulate_corpus, 100)
DATASET, STEPS, OUT, SETTINGS = "simulated", 2, {out!r}, {settings!r}
"""


def test_there_are_four_and_they_store_no_output():
    assert len(NOTEBOOKS) == 4 and "made-up-shop.toml" in NOTEBOOKS[-1].read_text()
    assert not any(cell.get("outputs") for path in NOTEBOOKS for cell in nbformat.read(path, 4).cells)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_from_top_to_bottom(path, tiny, tmp_path):
    notebook = nbformat.read(path, 4)
    [parameters] = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    parameters.source += SMALL.format(tests=str(Path(__file__).parent), out=str(tmp_path), settings=tiny)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()

    for cell in notebook.cells:
        last_line = cell.source.splitlines()[-1]
        if cell.cell_type == "code" and last_line.startswith(("show.", "buffer")):
            shown = cell.outputs[-1]["data"]
            assert shown.keys() & {"text/html", "image/png"}, last_line
            if "DATASET =" in path.read_text() and "text/html" in shown and "episodes" not in last_line:
                assert "[simulated]" in shown["text/html"], last_line
