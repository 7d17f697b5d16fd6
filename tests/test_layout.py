"""The layers, and that shared code knows no game."""

import ast
import configparser
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

from nego_offline.games import GAMES

ROOT = Path(__file__).parents[1]
PLUMBING = "errors files display progress workers release".split()
LAYERS = """
    core buffer language logs partners talk agents arena learning evaluation reports games interop server
    workflow ready show
""".split()
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("nego_offline/**/*.py")
}
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in FILES.items()}


def imports(module):
    """Every module of ours that it imports: in any form, in a function or for types alone."""
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            named = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else source for name in named if source in FILES)


GRAPH = {module: set(imports(module)) for module in FILES}


def layer(module):
    """The package's root counts as the last, since it stands for every public name."""
    order = [*PLUMBING, *LAYERS, "nego_offline"]
    return order.index(module.split(".")[:2][-1])


def test_the_import_graph_is_read():
    assert "nego_offline.reports.page" in GRAPH["nego_offline.workflow.evaluating"]  # inside a function
    assert "nego_offline.learning.ranks" in GRAPH["nego_offline.learning.learner"]  # from . import ranks


def test_no_module_imports_from_a_later_layer():
    assert [(one, other) for one in GRAPH for other in GRAPH[one] if layer(other) > layer(one)] == []


def test_there_is_no_import_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES)  # it raises on a circle


def test_only_a_games_own_package_and_the_bridges_to_negmas_import_it():
    for module, imported in GRAPH.items():
        games = {other.split(".")[2] for other in imported if other.startswith("nego_offline.games.")}
        home = "multi_issue" if re.search("negmas|anac|referee", module) else [*module.split("."), "", ""][2]
        shared = {"bargaining", *["multi_issue"] * (home == "terms")}  # a contract is a domain in words
        assert games <= ({home, *shared} if ".games." in module else {home}), module


def test_shared_code_never_asks_which_game_it_has():
    def names_a_game(node):
        return any(isinstance(part, ast.Constant) and part.value in GAMES for part in ast.walk(node))

    for module in (module for module in FILES if ".games" not in module):
        for node in ast.walk(TREES[module]):
            if isinstance(node, ast.Compare | ast.MatchValue):
                assert not names_a_game(node), f"{module}:{node.lineno}"
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance":
                assert not re.search(r"\wGame\b", ast.unparse(node)), f"{module}:{node.lineno}"


def test_the_games_load_without_a_heavy_library_or_a_large_allocation():
    code = (
        "import sys, tracemalloc, numpy; tracemalloc.start(); import nego_offline.games;"
        "heavy = {'torch', 'scipy', 'pandas', 'matplotlib'} & set(sys.modules);"
        "print(heavy, tracemalloc.get_traced_memory()[1])"
    )
    heavy, peak = subprocess.check_output([sys.executable, "-c", code], text=True).rsplit(maxsplit=1)
    assert heavy == "set()" and int(peak) < 25e6


def test_the_command_line_starts_without_numpy():
    code = "import sys, nego_cli.main; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_wheel_lists_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {module for module, path in FILES.items() if path.name == "__init__.py"}
    assert set(setup["options"]["packages"].split()) == found | {"nego_cli"}
