import ast
import configparser
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = "games language corpora buffer agents arena learning reports interop workflow".split()


def test_no_folder_imports_from_a_later_one():
    for level, layer in enumerate(LAYERS):
        for path in (ROOT / "nego_offline" / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level == len(path.relative_to(ROOT).parts) - 1:
                    assert node.module.split(".")[0] not in LAYERS[level:], path


def test_the_wheel_lists_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {
        ".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("nego_offline/**/__init__.py")
    }
    assert set(setup["options"]["packages"].split()) == found | {"nego_cli"}
