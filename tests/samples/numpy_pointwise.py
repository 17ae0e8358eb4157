"""NumPy's functions of each element, and of each pair."""

from dataclasses import replace

import numpy as np

from support.references import call, like_numpy, linear
from support.sample import (
    EVERY_DTYPE,
    FLOAT32_CONSTANTS,
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    NUMBERS,
    constant,
    positive,
    tied,
    uniform,
    values,
)

SPECIAL = values([NAN, INF, -INF, 0, -0.0, 1.5, -3])
HALVES = values([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 1.25, 15, 25, -35])
WHOLE = uniform(3, 4, low=-20, high=20)
DOMAINS = [
    (uniform(2, 3), "absolute negative sign square exp expm1 sin cos arctan sinh cosh tanh"),
    (uniform(2, 3), "arcsinh floor ceil trunc fix"),
    (positive(2, 3), "reciprocal sqrt cbrt log log1p"),
    (uniform(2, 3, low=-0.9, high=0.9), "tan arcsin arccos arctanh"),
    (uniform(2, 3, low=1.5, high=3), "arccosh"),
    (HALVES, "rint"),
]
COMPARISONS = ["equal", "not_equal", "greater", "greater_equal", "less", "less_equal"]
ARITHMETIC = ["add", "subtract", "multiply", "true_divide", "mod", "power"]


def typed(data, dtype):
    return replace(data, dtype=dtype)


SAMPLES = [
    *(call(f"_npi_{name}", data) for data, names in DOMAINS for name in names.split()),
    *(
        call(f"_npi_{name}", positive(2, 3), tolerance=FLOAT32_CONSTANTS)
        for name in ["log2", "log10", "degrees", "radians"]
    ),
    *(call(f"_npi_{name}", WHOLE, dtypes=INTEGERS) for name in ["absolute", "negative", "square"]),
    *(
        call(f"_npi_{name}", data, gradient=False, dtypes=dtypes)
        for name in ["logical_not", "isnan", "isinf", "isposinf", "isneginf", "isfinite"]
        for data, dtypes in [(SPECIAL, FLOATS), (tied(5), ("int32", "bool"))]
    ),
    call("_npi_bitwise_not", WHOLE, dtypes=INTEGERS),
    like_numpy("_npi_bitwise_not", np.invert, tied(6), dtypes=("bool",)),
    *(call("_npi_around", HALVES, decimals=decimals, dtypes=FLOATS[:2]) for decimals in (0, 1, -1)),
    like_numpy("_npi_around", lambda x: x.round(-1), HALVES, decimals=-1, dtypes=("int32",)),
    like_numpy("_npi_around", np.copy, HALVES, decimals=400, dtypes=NUMBERS),
    like_numpy("_npi_around", np.zeros_like, HALVES, decimals=-400),
    call("_npi_nan_to_num", SPECIAL, mixed=True),
    call("_npi_nan_to_num", SPECIAL, nan=1, posinf=2, neginf=-4),
    # Two arrays
    *(call(f"_npi_{name}", positive(2, 1, 4), positive(3, 1)) for name in ARITHMETIC),
    *(
        call(f"_npi_{name}", positive(3, 4), positive(4), dtypes=INTEGERS)
        for name in [*ARITHMETIC, "ldexp"]
    ),
    *(call(f"_npi_{name}", tied(3, 4), tied(4), dtypes=("bool",)) for name in ["add", "multiply"]),
    *(
        call(f"_npi_{name}", positive(3, 4), other, dtypes=("float32", "float64"))
        for name in ["add", "subtract", "multiply", "power"]
        for other in [constant(positive(4), "int64"), typed(positive(3, 1), "float64")]
    ),
    call("_npi_multiply", positive(3, 4), constant(tied(4), "bool"), dtypes=("int8", "int64")),
    like_numpy(
        "_npi_add",
        lambda a, b: a.astype("int32") + b,
        values([200, 255]),
        constant([-128, 127], "int8"),
        dtypes=("uint8",),
    ),
    linear("_npi_add", np.add, uniform(), uniform(2, 0)),
    *(call(f"_npi_{name}", uniform(3, 4), uniform(4)) for name in ["arctan2", "hypot", "copysign"]),
    call("_npi_ldexp", uniform(3, 4), uniform(4), tolerance=FLOAT32_CONSTANTS),
    like_numpy("_npi_copysign", np.copysign, values([2, -2, 2]), values([-0.0, 0, -1])),
    *(
        call(f"_npi_{name}", WHOLE, uniform(4, low=-9, high=9), dtypes=("int32", "int64"))
        for name in ["bitwise_and", "bitwise_or", "bitwise_xor", "lcm"]
    ),
    *(
        like_numpy(f"_npi_{name}", getattr(np, name), tied(3, 4), tied(4), dtypes=("bool", "uint8"))
        for name in ["bitwise_and", "bitwise_or", "bitwise_xor"]
    ),
    like_numpy("_npi_lcm", np.lcm, values([0, 2**40, -6]), values([0, 3**9, 0]), dtypes=("int64",)),
    *(
        call(f"_npi_{name}", tied(3, 4), tied(4), gradient=False, dtypes=EVERY_DTYPE)
        for name in COMPARISONS
    ),
    like_numpy(
        "_npi_less",
        np.less,
        values([2**24, 3]),
        constant([2**24 + 1, 3], "int32"),
        dtypes=("float32",),
    ),
    # An array and a scalar
    *(
        call(f"_npi_{name}_scalar", positive(3, 4), scalar=1.5)
        for name in [*ARITHMETIC, "rsubtract", "rtrue_divide", "rmod", "rpower"]
    ),
    *(
        call(f"_npi_{name}_scalar", uniform(3, 4), scalar=-1.5, tolerance=FLOAT32_CONSTANTS)
        for name in ["arctan2", "ldexp", "rldexp"]
    ),
    *(
        like_numpy(f"_npi_{name}_scalar", function, uniform(3, 4), scalar=-1.5, gradient=gradient)
        for name, function, gradient in [
            ("copysign", lambda x: -abs(x), lambda g, x: [-g * np.sign(x)]),
            ("rcopysign", lambda x: 1.5 * np.sign(x), lambda g, x: [0 * g]),
            ("rarctan2", lambda x: np.arctan2(-1.5, x), lambda g, x: [1.5 * g / (x * x + 2.25)]),
        ]
    ),
    *(
        call(f"_npi_{name}_scalar", WHOLE, scalar=3, dtypes=("int32", "int64"))
        for name in [*ARITHMETIC, "bitwise_and", "bitwise_or", "bitwise_xor", "lcm"]
    ),
    like_numpy("_npi_power_scalar", lambda x: x**11, WHOLE, scalar=11, dtypes=("int64",)),
    call("_npi_multiply_scalar", WHOLE, scalar=0.5, is_int=False, dtypes=INTEGERS),
    call("_npi_add_scalar", tied(5), scalar=2, dtypes=("bool",)),
    *(
        call(f"_npi_{name}_scalar", tied(3, 4), scalar=1, gradient=False, dtypes=EVERY_DTYPE)
        for name in COMPARISONS
    ),
    call("_npi_equal_scalar", values([0.1, 0.2]), scalar=0.1, gradient=False, mixed=True),
    # The original first converts the scalar to the array's dtype.
    *(
        like_numpy(
            f"_npi_{name}_scalar",
            lambda x, name=name, scalar=scalar: getattr(np, name)(x, scalar),
            tied(9),
            scalar=scalar,
            dtypes=("int64", "uint8", "bool"),
        )
        for name in ["equal", "less"]
        for scalar in (1.5, 256, NAN)
    ),
    call("_npi_greater_scalar", values([2**60, 2**60 + 1]), scalar=2.0**60, dtypes=("int64",)),
]
