"""Functions of one array, element by element."""

import numpy as np
from scipy.special import digamma, gamma

from support.sample import (
    EVERY_DTYPE,
    FLOAT32_CONSTANTS,
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    NUMBERS,
    SIGNED,
    Sample,
    index,
    positive,
    uniform,
    values,
    widened,
)

EDGES = values([0, -0.0, 1, -1, 0.25, -0.25, 3, -3, 100, -100, 1000, -1000, INF, -INF, NAN])
HALVES = values([-2.5, -1.5, -0.5, -0.25, 0, 0.25, 0.5, 1.5, 2.5, 4097, 1e30, INF, -INF, NAN])
# Longer than any block of a vectorised kernel, and a multiple of none.
LONG = uniform(3, 7, 1009)

EXACT = ["abs", "negative", "sign", "square", "relu", "logical_not"]
SMOOTH = ["exp", "expm1", "tanh", "sigmoid", "softsign", "erf", "sin", "cos"]
# Each with an interval inside its domain.
CURVES = {
    **dict.fromkeys(["arctan", "sinh", "cosh", "arcsinh", "cbrt", "_npx_sigmoid"], (-4, 4)),
    **dict.fromkeys(["degrees", "radians", "_npx_relu"], (-4, 4)),
    **dict.fromkeys(["tan", "arcsin", "arccos", "arctanh", "erfinv"], (-0.95, 0.95)),
    **dict.fromkeys(["rcbrt", "log2", "log10"], (0.1, 7)),
}
OF_POSITIVES = ["sqrt", "rsqrt", "reciprocal", "log", "log1p"]
ROUNDING = ["floor", "ceil", "round", "rint", "trunc", "fix"]
COPIES = ["_copy", "BlockGrad", "make_loss", "zeros_like", "ones_like"]
ROUGH = ["erf", "erfinv", "degrees", "radians"]


def pointwise(name, data):
    return Sample(name, data, tolerance=FLOAT32_CONSTANTS if name in ROUGH else None)


SAMPLES = [
    Sample(
        "_CrossDeviceCopy",
        uniform(2, 3),
        reference=lambda x: [x],
        reference_gradient=lambda head, _: [head],
    ),
    Sample("cast_storage", uniform(2, 3), stype="default"),
    *(Sample(name, uniform(3, 5), dtypes=FLOATS + SIGNED) for name in EXACT),
    *(pointwise(name, LONG) for name in EXACT + SMOOTH),
    *(Sample(name, positive(3, 1009)) for name in OF_POSITIVES),
    *(pointwise(name, EDGES) for name in EXACT + SMOOTH + OF_POSITIVES),
    *(Sample(name, values([1e-3, -1e-3, 1e-4, -1e-5])) for name in ["expm1", "log1p", "tanh"]),
    *(pointwise(name, uniform(3, 67, low=low, high=high)) for name, (low, high) in CURVES.items()),
    *(pointwise(name, EDGES) for name in CURVES),
    Sample("arccosh", uniform(3, 67, low=1.1, high=9)),
    Sample("arccosh", values([0, 1, 1000, INF, NAN])),
    # The original takes the digamma function in float32.
    *(
        Sample(
            name,
            data,
            reference_gradient=lambda head, x, slope=slope: [head * slope(x.astype("float64"))],
        )
        for name, slope in [("gamma", lambda x: gamma(x) * digamma(x)), ("gammaln", digamma)]
        for data in [uniform(3, 67, low=0.1, high=7), values([-7.25, -2.5, -0.75, 0.01, 1, 2, 8])]
    ),
    # In float64 the original gives the largest finite number at the poles.
    Sample("gammaln", values([0, -1, -3]), reference_gradient=lambda head, _: [head * INF]),
    *(
        Sample(name, values([0, -1, -3, 200, INF, NAN]), gradient=False)
        for name in ["gamma", "gammaln"]
    ),
    *(
        Sample(name, values([2, 3, 7, 20]), dtypes=INTEGERS)
        for name in ["cbrt", "log2", "arcsinh", "gammaln", "radians"]
    ),
    *(Sample(name, HALVES) for name in ["_contrib_round_ste", "_contrib_sign_ste"]),
    Sample("hard_sigmoid", uniform(3, 37, low=-4, high=4), tolerance=FLOAT32_CONSTANTS),
    Sample("hard_sigmoid", EDGES, alpha=0.5, beta=0.5),
    Sample("smooth_l1", uniform(3, 37)),
    *(Sample("smooth_l1", EDGES, scalar=scalar) for scalar in (0.5, 1, 2)),
    Sample("_contrib_quadratic", uniform(3, 5), a=2, b=-1, c=3, dtypes=FLOATS + SIGNED),
    Sample("_contrib_div_sqrt_dim", uniform(2, 3, 7)),
    Sample("_contrib_gradientmultiplier", uniform(3, 5), scalar=-2.5),
    *(Sample("amp_cast", uniform(3, 5), dtype=dtype, dtypes=NUMBERS) for dtype in FLOATS),
    *(
        Sample(
            "amp_multicast",
            uniform(3, 5),
            widened(uniform(2)),
            index([1, 2], "int32"),
            num_outputs=3,
            cast_narrow=narrow,
        )
        for narrow in (False, True)
    ),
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
