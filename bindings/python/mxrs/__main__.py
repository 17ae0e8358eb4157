"""Reports what `import mxnet` loads and what that finds. It fails unless mxrs is what loads."""

from __future__ import annotations

import ctypes
import platform
import sys
from importlib.util import find_spec

import numpy

from . import is_enabled


def check() -> str | None:
    """Prints the report, and returns what is wrong."""
    print(f"Python {platform.python_version()}, NumPy {numpy.__version__}")
    if not find_spec("mxnet"):
        return "The frontend is missing: pip install --no-deps mxnet==1.9.1"
    if not is_enabled():
        return "MXRS_DISABLE is set, so the frontend loads its own library: unset it"
    if not any(type(finder).__name__ == "MxrsFinder" for finder in sys.meta_path):
        return "Python has not read mxrs.pth: install mxrs in site-packages, and do not use -S"

    import mxnet

    library, report = mxnet.base._LIB, ctypes.c_char_p()
    print(f"Frontend: MXNet {mxnet.__version__} in {mxnet.__path__[0]}")
    print(f"Library: {library._name}")
    if not hasattr(library, "mxrs_report"):
        return "That is not mxrs: unset MXNET_LIBRARY_PATH"
    mxnet.base.check_call(library.mxrs_report(ctypes.byref(report)))
    print((report.value or b"").decode())
    if mxnet.__version__ != "1.9.1":
        return "The frontend is of another version: pip install --no-deps mxnet==1.9.1"
    return None


if __name__ == "__main__":
    sys.exit(check())
