"""Functions of one array, element by element."""

import numpy as np

from support.sample import (
    EVERY_DTYPE,
    FLOAT32_CONSTANTS,
    FLOATS,
    INF,
    NAN,
    NUMBERS,
    SIGNED,
    Sample,
    positive,
    uniform,
    values,
)

EDGES = values([0, -0.0, 1, -1, 0.25, -0.25, 3, -3, 100, -100, 1000, -1000, INF, -INF, NAN])
HALVES = values([-2.5, -1.5, -0.5, -0.25, 0, 0.25, 0.5, 1.5, 2.5, 4097, 1e30, INF, -INF, NAN])
# Longer than any block of a vectorised kernel, and a multiple of none.
LONG = uniform(3, 7, 1009)

EXACT = ["abs", "negative", "sign", "square", "relu", "logical_not"]
SMOOTH = ["exp", "expm1", "tanh", "sigmoid", "softsign", "erf", "sin", "cos"]
OF_POSITIVES = ["sqrt", "rsqrt", "reciprocal", "log", "log1p"]
ROUNDING = ["floor", "ceil", "round", "rint", "trunc", "fix"]
COPIES = ["_copy", "BlockGrad", "make_loss", "zeros_like", "ones_like"]


def pointwise(name, data):
    return Sample(name, data, tolerance=FLOAT32_CONSTANTS if name == "erf" else None)


SAMPLES = [
    *(Sample(name, uniform(3, 5), dtypes=FLOATS + SIGNED) for name in EXACT),
    *(pointwise(name, LONG) for name in EXACT + SMOOTH),
    *(Sample(name, positive(3, 1009)) for name in OF_POSITIVES),
    *(pointwise(name, EDGES) for name in EXACT + SMOOTH + OF_POSITIVES),
    *(Sample(name, values([1e-3, -1e-3, 1e-4, -1e-5])) for name in ["expm1", "log1p", "tanh"]),
    *(Sample(name, uniform(4, 9), dtypes=NUMBERS) for name in ROUNDING + COPIES),
    *(Sample(name, HALVES) for name in ROUNDING),
    # The original rounds integers through a float.
    *(
        Sample(name, values([large, -large]), dtypes=(dtype,), reference=lambda x: [x])
        for name in ROUNDING
        for dtype, large in [("int32", 2**24 + 1), ("int64", 2**53 + 1)]
    ),
    *(Sample(name, EDGES) for name in COPIES),
    *(
        Sample(name, uniform(*shape), numpy=True)
        for name in ["exp", "_copy"]
        for shape in [(), (0, 3)]
    ),
    Sample("clip", uniform(4, 9), a_min=-1, a_max=2, dtypes=FLOATS + SIGNED),
    Sample("clip", EDGES, a_min=-1, a_max=3),
    Sample("clip", EDGES, a_min=0, a_max=INF),
    # The original refuses a subnormal parameter.
    Sample(
        "clip",
        values([-1, 1, 3]),
        a_min=1e-40,
        a_max=2,
        dtypes=("float32",),
        gradient=False,
        reference=lambda x: [np.clip(x, 0, 2)],
    ),
    *(Sample("Cast", uniform(3, 5), dtype=dtype) for dtype in FLOATS),
    *(
        Sample(
            "Cast", uniform(3, 5, low=0, high=9), dtype=dtype, dtypes=EVERY_DTYPE, gradient=False
        )
        for dtype in EVERY_DTYPE
    ),
    Sample("Cast", values([-2.75, -0.5, 0.5, 2.75]), dtype="int32", gradient=False),
    Sample("Cast", values([65504, 1e5, -1e5, 1e-7, INF, NAN]), dtype="float16", gradient=False),
    Sample("Cast", values([2**31 + 5, 257, -1]), dtype="int32", dtypes=("int64",)),
    Sample("Cast", values([2**24 + 1, -(2**31)]), dtype="int64", dtypes=("int32",)),
    Sample("_copyto", uniform(3, 5), into=uniform(3, 5), dtypes=("float32", "float64", "int32")),
]
