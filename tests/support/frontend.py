"""The stock frontend, on the library that MXNET_LIBRARY_PATH names and on no other."""

import os
import sys
from pathlib import Path

import numpy as np

LIBRARY = Path(os.environ["MXNET_LIBRARY_PATH"])
assert LIBRARY.is_file(), f"{LIBRARY} does not exist: run `cargo build --release`"

# The frontend does without scikit-learn, which would add a quarter to each new process's start.
sys.modules.setdefault("sklearn", None)

import mxnet as mx  # noqa: E402
import mxnet.contrib.amp  # noqa: E402, F401

if sys.modules["sklearn"] is None:
    del sys.modules["sklearn"]

assert Path(mx.base._LIB._name) == LIBRARY, f"the frontend fell back to {mx.base._LIB._name}"

nd = mx.nd
MXNetError = mx.base.MXNetError
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
