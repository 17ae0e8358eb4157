"""Keeps the frontend's behaviour where NumPy's has changed. `adaptations` says what each is for."""

from __future__ import annotations

import inspect
from typing import Any, Callable

import numpy

from .patching import around, overlay, wrap
from .scalars import as_on_numpy_1, widened

Function = Callable[..., Any]


def old_scalar(function: Function, *arguments: Any, **options: Any) -> Any:
    return as_on_numpy_1(function(*arguments, **options))


def promote_asscalar(ndarray: Any) -> None:
    wrap(ndarray.NDArray, "asscalar", old_scalar)


def promote_norms(optimizer: Any) -> None:
    for name in vars(optimizer).keys() & {"LARS", "LBSGD"}:
        wrap(getattr(optimizer, name), "_l2norm", old_scalar)


def widen_totals(metric: Any) -> None:
    def __setattr__(self: Any, name: str, value: Any) -> None:
        super(metric.EvalMetric, self).__setattr__(name, widened(value))

    metric.EvalMetric.__setattr__ = __setattr__


def widen_histogram_ranges(quantization: Any) -> None:
    def histogram(values: Any, bins: int, range: tuple[Any, Any]) -> Any:
        # With float64 ends, NumPy 2 would also count in float64.
        return numpy.histogram(values, bins, (float(range[0]), float(range[1])))

    quantization.np = overlay(
        numpy,
        histogram=histogram,
        min=lambda values: as_on_numpy_1(numpy.min(values)),
        max=lambda values: as_on_numpy_1(numpy.max(values)),
    )


def unwrap_thresholds(quantization: Any) -> None:
    def threshold(find: Function, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        return tuple(numpy.ravel(value)[0] for value in find(*arguments, **options))

    wrap(quantization, "_get_optimal_threshold", threshold)


def wrap_integers(module: Any) -> None:
    def array(source: Any, dtype: Any = None, **options: Any) -> Any:
        try:
            return numpy.array(source, dtype, **options)
        except OverflowError:
            return numpy.array(source, numpy.int64, **options).astype(dtype)

    setattr(module, "_np" if hasattr(module, "_np") else "np", overlay(numpy, array=array))


def printing_as_numpy_1(function: Function, *arguments: Any) -> Any:
    with numpy.printoptions(legacy="1.25"):  # type: ignore[arg-type]
        return function(*arguments)


def print_plain_arguments(base: Any) -> None:
    def custom(operator: Function, *inputs: Any, **options: Any) -> Any:
        for name, value in options.items():
            if name not in ("out", "attr") and isinstance(value, (dict, list, set, tuple)):
                options[name] = printing_as_numpy_1(str, value)
        return operator(*inputs, **options)

    def make_operator(make: Function, handle: object, name: str, function_name: str) -> Any:
        function = make(handle, name, function_name)
        return around(function, custom) if function_name == "Custom" else function

    def register(init: Function, *arguments: Any, **options: Any) -> None:
        named = inspect.signature(init).bind(*arguments, **options).arguments
        init(**{**named, "make_op_func": around(named["make_op_func"], make_operator)})

    for name in vars(base).keys() & {"_init_op_module", "_init_np_op_module"}:
        wrap(base, name, register)


def print_plain_arrays(multiarray: Any) -> None:
    wrap(multiarray.ndarray, "__repr__", printing_as_numpy_1)


def accept_array_as_dtype(ndarray: Any) -> None:
    def astype(convert: Function, self: Any, dtype: Any, *arguments: Any, **options: Any) -> Any:
        dtype = dtype.dtype if isinstance(dtype, ndarray.NDArray) else dtype
        return convert(self, dtype, *arguments, **options)

    ndarray.NDArray.__numpy_dtype__ = property(lambda self: numpy.dtype(self.dtype))
    # NumPy 2.3 does not yet read that property.
    wrap(ndarray.NDArray, "astype", astype)


def accept_named_tuples(multiarray: Any) -> None:
    def convert(to_mxnet: Function, result: Any, *arguments: Any, **options: Any) -> Any:
        plain = tuple(result) if isinstance(result, tuple) else result
        return to_mxnet(plain, *arguments, **options)

    wrap(multiarray, "_as_mx_np_array", convert)


def dispatch_divide(protocol: Any) -> None:
    ufuncs = protocol._NUMPY_ARRAY_UFUNC_DICT
    ufuncs[numpy.true_divide.__name__] = ufuncs["true_divide"]
