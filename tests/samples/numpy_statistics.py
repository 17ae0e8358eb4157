"""NumPy's averages, spreads, percentiles and counts."""

import numpy as np

from samples.numpy_operators import AXES, BLOCK
from support.references import call, like_numpy
from support.sample import INTEGERS, NUMBERS, constant, positive, tied, uniform, values

EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True}
INTERPOLATIONS = ["linear", "lower", "higher", "midpoint", "nearest"]
BINS = constant([3, 0, 3, 7, 1, 3], "int32")


def spread(name, ddof):
    """The original gives these no gradient."""

    def gradient(head, x):
        x = x.astype("float64")
        slope = 2 * (x - x.mean(1, keepdims=True)) / (x.shape[1] - ddof)
        scale = 1 if name == "var" else 0.5 / x.std(1, ddof=ddof, keepdims=True)
        return [head[:, None] * slope * scale]

    return call(f"_npi_{name}", BLOCK, axis=1, ddof=ddof, reference_gradient=gradient)


def percentile(*inputs, **options):
    # The original finds a percentile's place in float32.
    return call("_npi_percentile", *inputs, tolerance={"float64": 1e-5}, **options)


SAMPLES = [
    *(call("_npi_mean", BLOCK, **axes) for axes in [*AXES, {"axis": ()}]),
    call("_npi_mean", BLOCK, axis=1, dtypes=("int32", "int64", "bool")),
    call("_npi_mean", BLOCK, axis=1, dtype="float64", gradient=False),
    like_numpy("_npi_mean", lambda x: np.full(3, np.nan, x.dtype), uniform(3, 0), axis=1),
    *(
        call(name, BLOCK, gradient=False, **axes)
        for name in ["_npi_var", "_npi_std"]
        for axes in AXES
    ),
    *(spread(name, ddof) for name in ["var", "std"] for ddof in (0, 1)),
    call("_npi_std", values([2, 2, 2])),
    like_numpy("_npi_var", lambda x: x.var().astype("float32"), BLOCK, dtypes=INTEGERS),
    *(
        call(name, tied(3, 4, 5), gradient=False, dtypes=NUMBERS, **options)
        for name in ["_npi_argmax", "_npi_argmin"]
        for options in [{}, {"axis": 1}, {"axis": -1, "keepdims": True}]
    ),
    call("_npi_argmax", uniform(), axis=0, gradient=False),
    call("_npi_average", BLOCK, axis=(0, 2), weighted=False, returned=True, heads=1),
    call("_npi_average", BLOCK, positive(2, 3, 4)),
    call("_npi_average", BLOCK, positive(2, 3, 4), axis=1, returned=True, heads=1),
    call("_npi_average", BLOCK, positive(3), axis=1, returned=True, heads=1),
    *(
        percentile(constant(BLOCK), constant([0, 30, 50, 100]), axis=2, interpolation=name)
        for name in INTERPOLATIONS
    ),
    *(
        percentile(constant(BLOCK), q_scalar=40, dtypes=("float32", "int32"), **axes)
        for axes in AXES
    ),
    percentile(
        values([5, 1, 9]),
        q_scalar=75,
        dtypes=("float32",),
        reference_gradient=lambda head, _: [head * np.array([0.5, 0, 0.5])],
    ),
    *(
        call("_npi_unique", constant(data), dynamic=True, dtypes=("float32", "int8"), **options)
        for data, options in [
            (tied(4, 5), {}),
            (tied(4, 5), {"return_counts": True}),
            (tied(4, 5), EVERYTHING),
            (tied(40, 2), {"axis": 0, **EVERYTHING}),
            (values(np.arange(90).reshape(3, 10, 3) ** 2 % 5), {"axis": -2, **EVERYTHING}),
            (uniform(), EVERYTHING),
            (uniform(3, 0), EVERYTHING),
        ]
    ),
    *(
        call("_npi_bincount", BINS, minlength=least, dynamic=True, dtypes=("int32",))
        for least in (0, 12)
    ),
    call("_npi_bincount", constant(np.zeros(0)), minlength=2, dynamic=True, dtypes=("int64",)),
    call(
        "_npi_bincount",
        BINS,
        uniform(6),
        has_weights=True,
        dynamic=True,
        reference_gradient=lambda head, bins, _: [head[bins]],
    ),
    like_numpy("_npi_bincount", np.bincount, values([1] * 300), dynamic=True, dtypes=("uint8",)),
]
