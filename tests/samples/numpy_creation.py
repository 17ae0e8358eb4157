"""The NumPy operators that make arrays from parameters."""

import numpy as np

from support.references import call
from support.sample import EVERY_DTYPE, constant, uniform


def window(name, length):
    # The original has pi only in float32.
    def reference():
        return [getattr(np, name)(length).astype("float64")]

    return call(f"_npi_{name}", M=length, dtype="float64", reference=reference)


SAMPLES = [
    *(
        call(name, shape=shape, dtype=dtype)
        for name in ["_npi_zeros", "_npi_ones"]
        for shape, dtype in [((2, 3), "float32"), ((), "bool"), ((2, 0), "int8")]
    ),
    *(call("_npi_identity", shape=(side, side), dtype="int32") for side in (0, 3)),
    *(call("_npi_eye", N=3, M=columns, k=k) for columns, k in [(None, 0), (5, 1), (2, -2), (0, 0)]),
    call("_npi_full_like", uniform(2, 3), fill_value=1, dtypes=EVERY_DTYPE),
    call("_npi_full_like", constant(uniform(2, 3)), fill_value=-2.5, dtype="float64"),
    call("_npi_arange", start=1, stop=4, step=0.5),
    call("_npi_arange", start=9, stop=-3, step=-4, dtype="int64"),
    call("_npi_arange", start=4, stop=1),
    *(call("_npi_logspace", start=-1, stop=2, num=num) for num in (0, 1, 7)),
    call("_npi_logspace", start=0, stop=8, num=4, base=2, endpoint=False, dtype="int32"),
    *(window(name, n) for name in ["hanning", "hamming", "blackman"] for n in (-1, 1, 2, 9)),
    call("_npi_hamming", M=6),
    *(call("_npi_indices", dimensions=grid) for grid in [(3,), (2, 3, 4), (2, 0)]),
    *(
        call("_npi_diag_indices_from", constant(uniform(*shape)), dtypes=("float32",))
        for shape in [(3, 3), (2, 2, 2)]
    ),
]
