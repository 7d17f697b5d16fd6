"""The built-in games. Each is one package, which registers its parts when it is imported."""

from importlib import import_module

from ..core.registry import games

for package in ("division", "price", "multi_issue", "terms", "trade"):
    import_module(f".{package}", __name__)

GAMES = games()
