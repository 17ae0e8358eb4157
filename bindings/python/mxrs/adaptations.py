"""Everything that mxrs changes in the frontend, and what each change is for."""

from __future__ import annotations

from fnmatch import fnmatchcase
from types import ModuleType
from typing import Any, Callable, NamedTuple

import numpy

from . import (
    fast_path,
    library,
    numpy_changes,
    onnx_export,
    onnx_import,
    protocols,
    removed,
    system,
    versions,
)


class Adaptation(NamedTuple):
    purpose: str
    # The modules that it changes, as patterns.
    modules: str
    apply: Callable[[Any], None]
    # Whether it comes before the module's own code, rather than after.
    early: bool = False
    # The first release of NumPy that needs it.
    numpy: tuple[int, int] = (1, 0)
    # The first and last release of the frontend that need it, unless all do.
    frontends: tuple[tuple[int, int], tuple[int, int]] | None = None


ADAPTATIONS = [
    Adaptation(
        "Other frontends would misuse the library, so they are refused.",
        "mxnet.libinfo",
        versions.refuse_unsupported,
    ),
    Adaptation("The frontend loads our library.", "mxnet.libinfo", library.choose),
    Adaptation(
        "Names such as np.float, np.NaN and ndarray.tostring resolve, for any code.",
        "mxnet",
        removed.restore_numpy,
        early=True,
    ),
    Adaptation(
        "So do collections.Iterable, inspect.getargspec, distutils.version and the like.",
        "mxnet",
        removed.restore_python,
        early=True,
    ),
    Adaptation(
        "np.array, np.from_dlpack and torch.from_dlpack take an NDArray.",
        "mxnet.ndarray.ndarray",
        protocols.add_protocols,
    ),
    Adaptation(
        "On macOS, DataLoader's workers send arrays as file descriptors, as they do on Linux.",
        "mxnet.gluon.data.dataloader",
        system.share_by_descriptor,
    ),
    # The fast path.
    Adaptation(
        "Operators are called, and arrays are made and freed, without ctypes.",
        "mxnet.ndarray._internal",
        fast_path.supply,
        early=True,
        frontends=((1, 7), (1, 9)),
    ),
    Adaptation(
        "An array's attributes, arithmetic, basic indexing, reshape and asnumpy do without it too.",
        "mxnet",
        fast_path.replace_methods,
        frontends=((1, 7), (1, 9)),
    ),
    # What NumPy has changed.
    Adaptation(
        "The result of asscalar adds up in 64 bits, prints bare, and converts at any rank.",
        "mxnet.ndarray.ndarray",
        numpy_changes.promote_asscalar,
        numpy=(2, 0),
    ),
    Adaptation(
        "Metrics, users' subclasses too, keep their totals in 64 bits, which JSON accepts.",
        "mxnet.metric",
        numpy_changes.widen_totals,
        numpy=(2, 0),
    ),
    Adaptation(
        "LARS and LBSGD compute their rates in float64, where a small epsilon is not zero.",
        "mxnet.optimizer.optimizer",
        numpy_changes.promote_norms,
        numpy=(2, 0),
    ),
    Adaptation(
        "Entropy calibration places the edges of its histograms in float64.",
        "mxnet.contrib.quantization",
        numpy_changes.widen_histogram_ranges,
        numpy=(2, 0),
    ),
    Adaptation(
        "Its thresholds are numbers, since an array of one element no longer converts to one.",
        "mxnet.contrib.quantization",
        numpy_changes.unwrap_thresholds,
        numpy=(1, 25),
    ),
    Adaptation(
        "A Python integer that is too large for an array's dtype wraps around.",
        "mxnet.ndarray.ndarray mxnet.ndarray.sparse mxnet.numpy.multiarray mxnet.rtc",
        numpy_changes.wrap_integers,
        numpy=(2, 0),
    ),
    Adaptation(
        "A Custom operator gets '(1.0,)' as an argument, and not '(np.float64(1.0),)'.",
        "mxnet.base",
        numpy_changes.print_plain_arguments,
        numpy=(2, 0),
    ),
    Adaptation(
        "An mx.np array prints as it did, since its repr edits NumPy's text.",
        "mxnet.numpy.multiarray",
        numpy_changes.print_plain_arrays,
        numpy=(2, 0),
    ),
    Adaptation(
        "An array stands for its dtype, as in x.astype(y).",
        "mxnet.ndarray.ndarray",
        numpy_changes.accept_array_as_dtype,
        numpy=(1, 20),
    ),
    Adaptation(
        "What mx.np leaves to NumPy, such as linalg.qr, may return a named tuple.",
        "mxnet.numpy.multiarray",
        numpy_changes.accept_named_tuples,
        numpy=(1, 25),
        frontends=((1, 7), (1, 9)),
    ),
    Adaptation(
        "np.divide of mx.np arrays is differentiable, though NumPy has renamed that ufunc.",
        "mxnet.numpy_dispatch_protocol",
        numpy_changes.dispatch_divide,
    ),
    # ONNX.
    Adaptation(
        "The exporter has onnx.mapping, and its files claim the operator set that they use.",
        "mxnet.onnx.* mxnet.contrib.onnx.*",
        onnx_export.redirect_imports,
        early=True,
    ),
    Adaptation(
        "It gives onnx float16 constants as numbers, since their bits would be taken for numbers.",
        "mxnet.onnx.mx2onnx._op_translations.*",
        onnx_export.keep_float16,
    ),
    Adaptation(
        "The importer reads today's files, and refuses the nodes that it would misread.",
        "mxnet.contrib.onnx.onnx2mx.import_onnx",
        onnx_import.accept_current_graphs,
    ),
    Adaptation(
        "Its poolings honour ceil_mode and count_include_pad.",
        "mxnet.contrib.onnx.onnx2mx._translation_utils",
        onnx_import.pool_exactly,
    ),
    # Older frontends.
    Adaptation(
        "MXQuantizeSymbol had 8 arguments, then 14, and has 15.",
        "mxnet.base",
        library.adapt_quantize,
        frontends=((1, 4), (1, 6)),
    ),
    Adaptation(
        "MXOptimizeForBackend had 9 arguments, then 17, and has 28.",
        "mxnet.base",
        library.adapt_optimize_for,
        frontends=((1, 6), (1, 7)),
    ),
    Adaptation(
        "Four operators of mx.np had other names.",
        "mxnet.base",
        library.list_renamed_operators,
        frontends=((1, 6), (1, 6)),
    ),
    Adaptation(
        "Arguments given by position, as in softmax(x, 1), keep their meaning.",
        "mxnet.base",
        library.hide_inserted_arguments,
        frontends=((1, 4), (1, 6)),
    ),
]


def adapt(module: ModuleType, early: bool) -> None:
    for row in ADAPTATIONS:
        if row.early == early and is_needed(row, module.__name__):
            row.apply(module)


def is_needed(row: Adaptation, module: str) -> bool:
    return (
        any(fnmatchcase(module, pattern) for pattern in row.modules.split())
        and versions.release(numpy.__version__) >= row.numpy
        and (not row.frontends or row.frontends[0] <= versions.frontend() <= row.frontends[1])
    )
