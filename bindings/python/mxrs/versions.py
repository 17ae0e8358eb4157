"""Which versions of the frontend mxrs serves."""

from __future__ import annotations

import re
import sys
from typing import Any

OLDEST, NEWEST = (1, 4), (1, 9)


def release(version: str) -> tuple[int, ...]:
    """The major and minor number."""
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def is_supported(version: str) -> bool:
    return OLDEST <= release(version) <= NEWEST


def frontend() -> tuple[int, ...]:
    """The release of the frontend that is being imported."""
    return release(sys.modules["mxnet.libinfo"].__version__)


def refuse_unsupported(libinfo: Any) -> None:
    if not is_supported(libinfo.__version__):
        raise ImportError(
            f"mxrs serves the frontends of MXNet 1.4 to 1.9, and this is {libinfo.__version__}. "
            "Run `python -m mxrs install-frontend`, or set MXRS_DISABLE=1 to go without mxrs."
        )
