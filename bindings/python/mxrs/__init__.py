"""Makes `import mxnet` load mxrs, a drop-in libmxnet.so. `python -m mxrs` checks the set-up."""

from __future__ import annotations

import os
import warnings
from pathlib import Path

from .system import LIBRARY

__all__ = ["is_enabled", "library_path"]


def is_enabled() -> bool:
    """With MXRS_DISABLE=1, the frontend behaves as if this package were not installed."""
    return os.environ.get("MXRS_DISABLE", "").lower() in ("", "0", "false")


def library_path() -> Path:
    """The library in this package, unless MXNET_LIBRARY_PATH names another."""
    chosen = os.environ.get("MXNET_LIBRARY_PATH")
    if chosen and os.path.isfile(chosen):
        return Path(os.path.abspath(chosen))
    if chosen:
        warnings.warn(f"MXNET_LIBRARY_PATH={chosen} is not a file, and is ignored", stacklevel=2)
    return Path(__file__).absolute().with_name(LIBRARY)
