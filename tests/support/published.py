"""Files that MXNet's users published. They sit beside the checkout, when they are there at all."""

import re
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
MODELS = SHARED / "models"

needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason="../shared/models is absent")


def input_shapes():
    """By the symbol's file."""
    lines = (MODELS / "SOURCES.tsv").read_text().splitlines() if MODELS.is_dir() else []
    rows = [line.split("\t") for line in lines]
    return {
        row[0]: {
            name: tuple(map(int, re.findall(r"\d+", sizes)))
            for name, sizes in re.findall(r"(\w+)=(\S+)", row[5])
        }
        for row in rows
        if row[0].endswith(".json") and "=" in row[5]
    }
