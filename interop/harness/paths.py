"""Where the programs and fixtures are. Whatever is missing is an error, never a skip."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "tests" / "fixtures"
MARKER = Path(__file__).resolve().parents[1] / "configurations" / "marker"
SCRATCH = MARKER.with_name("scratch")


def zonedrift() -> Path:
    return _existing("ZONEDRIFT_BIN")


def conda(*parts: str) -> Path:
    """A path inside the environment that conda-packages.txt describes."""
    return _existing("INTEROP_TOOLS", "conda", *parts)


def azurite(program: str) -> Path:
    return _existing("INTEROP_TOOLS", "azurite", "node_modules", ".bin", program)


def _existing(variable: str, *parts: str) -> Path:
    if not os.environ.get(variable):
        raise RuntimeError(f"{variable} is not set; run the suite with scripts/interop")
    return Path(os.environ[variable], *parts).resolve(strict=True)
