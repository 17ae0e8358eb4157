"""Comparing version numbers, with each other and with strings."""

from __future__ import annotations

import re
from functools import total_ordering
from typing import Any, Sequence


@total_ordering
class LooseVersion:
    """Runs of digits compare as numbers, and the rest as text."""

    def __init__(self, vstring: str) -> None:
        self.vstring = vstring
        parts = re.findall(r"\d+|[a-z]+|[^\da-z.]+", vstring)
        self.version: Sequence[Any] = [int(part) if part.isdigit() else part for part in parts]

    def __str__(self) -> str:
        return self.vstring

    def __repr__(self) -> str:
        return f"{type(self).__name__} ({self.vstring!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (str, type(self))) and self.key() == type(self)(str(other)).key()

    def __lt__(self, other: object) -> bool:
        return self.key() < type(self)(str(other)).key()

    def key(self) -> list[Any]:
        return list(self.version)


class StrictVersion(LooseVersion):
    """Two or three numbers. An alpha or beta comes before its release."""

    def __init__(self, vstring: str) -> None:
        match = re.fullmatch(r"(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?", vstring)
        if not match:
            raise ValueError(f"invalid version number {vstring!r}")
        self.vstring = vstring
        self.version = tuple(int(number or 0) for number in match.group(1, 2, 3))
        self.prerelease = (match[4], int(match[5])) if match[4] else None

    def key(self) -> list[Any]:
        return [*self.version, self.prerelease or ("final", 0)]
