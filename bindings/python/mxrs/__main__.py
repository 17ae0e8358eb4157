"""Reports what `import mxnet` loads and what that finds. It fails unless mxrs is what loads,
and computes on each GPU.

`python -m mxrs install-frontend` installs MXNet's Python files.
`python -m mxrs compare --help` tells how to compare mxrs with the original on a saved model.
"""

from __future__ import annotations

import ctypes
import platform
import sys
from argparse import ArgumentParser
from importlib.util import find_spec
from typing import Any

import numpy

from . import fast_path, frontend_install, is_enabled
from .compare import command as compare


def check() -> str | None:
    """Prints the report, and returns what is wrong."""
    print(f"Python {platform.python_version()}, NumPy {numpy.__version__}")
    if not find_spec("mxnet"):
        return "The frontend is missing: python -m mxrs install-frontend"
    if not is_enabled():
        return "MXRS_DISABLE is set, so the frontend loads its own library: unset it"
    if not any(type(finder).__name__ == "MxrsFinder" for finder in sys.meta_path):
        return "Python has not read mxrs.pth: install mxrs in site-packages, and do not use -S"

    try:
        import mxnet
    except (ImportError, OSError) as error:
        # The hook refuses a frontend that does not work, and says what to install.
        return f"`import mxnet` fails: {error}"

    library, report = mxnet.base._LIB, ctypes.c_char_p()
    print(f"Frontend: MXNet {mxnet.__version__} in {mxnet.__path__[0]}")
    print(f"Library: {library._name}")
    if not hasattr(library, "mxrs_report"):
        return "That is not mxrs: unset MXNET_LIBRARY_PATH"
    print(f"Fast path: {'on' if fast_path.is_on() else 'off'}")
    mxnet.base.check_call(library.mxrs_report(ctypes.byref(report)))
    print((report.value or b"").decode())
    for device in map(mxnet.gpu, range(mxnet.context.num_gpus())):
        try:
            if not computes_on(mxnet.nd, device):
                return f"{device} gives wrong results"
        except (mxnet.MXNetError, MemoryError) as error:
            return f"{device} cannot compute: {error}"
        print(f"{device} ran a kernel and a convolution")
    return None


def computes_on(nd: Any, device: Any) -> bool:
    """The convolution is large enough to be cuDNN's, and its sums are exact."""
    images, filters = nd.ones((8, 64, 32, 32), device) * 2, nd.ones((64, 64, 3, 3), device)
    sums = nd.Convolution(images, filters, kernel=(3, 3), num_filter=64, no_bias=True)
    return bool((sums.asnumpy() == 2 * 64 * 3 * 3).all())


if __name__ == "__main__":
    if sys.argv[1:2] == ["compare"]:
        sys.exit(compare.main(sys.argv[2:]))
    if sys.argv[1:2] == ["install-frontend"]:
        sys.exit(frontend_install.main(sys.argv[2:]))
    ArgumentParser("python -m mxrs", description=__doc__).parse_args()
    sys.exit(check())
