"""The package's own version, which models and results record."""

from importlib.metadata import version


def package_version() -> str:
    return version("nego-offline")
