"""Assertions on arrays."""

import numpy as np

TOLERANCE = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}
SMALLEST_SCALE = 1e-3


def host(array):
    return array.asnumpy() if hasattr(array, "asnumpy") else np.asarray(array)


def assert_equal(got, want, what=""):
    got, want = host(got), host(want)
    assert got.shape == want.shape, f"{what} has shape {got.shape}, not {want.shape}"
    np.testing.assert_array_equal(got, want, err_msg=what)


def assert_close(got, want, what="", tolerance=None):
    """Integers, NaNs and infinities must be equal, and other values close.

    An element's error is measured against its own size plus the array's median size. The median
    allows for cancellation in sums, and unlike the maximum lets no huge value hide the others.
    """
    got, want = host(got), host(want)
    if got.dtype.kind != "f":
        return assert_equal(got, want, what)
    assert got.shape == want.shape, f"{what} has shape {got.shape}, not {want.shape}"
    tolerance = tolerance or TOLERANCE[got.dtype.name]
    got, want = got.astype("float64"), want.astype("float64")
    sizes = np.abs(want[np.isfinite(want) & (want != 0)])
    scale = max(np.median(sizes) if sizes.size else 0, SMALLEST_SCALE)
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale, err_msg=what)


def error_relative_to_largest(got, want):
    assert got.shape == want.shape
    return float(np.abs(got - want).max() / np.abs(want).max())


def distance(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)
