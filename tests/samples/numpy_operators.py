"""The NumPy-style operators that `import mxnet` looks up."""

import numpy as np

from support.references import call
from support.sample import (
    EVERY_DTYPE,
    NUMBERS,
    WIDE,
    constant,
    positive,
    tied,
    uniform,
    values,
)

BLOCK = uniform(2, 3, 4)
AXES = [{}, {"axis": 1}, {"axis": (0, 2), "keepdims": True}, {"axis": -1}]

SAMPLES = [
    *(call("_np_sum", BLOCK, **axes) for axes in [*AXES, {"axis": ()}]),
    *(call("_np_prod", positive(2, 3, 2), **axes) for axes in AXES),
    *(call(name, tied(2, 3, 4), **axes) for name in ["_np_max", "_np_min"] for axes in AXES),
    *(
        call(name, positive(3, 4), axis=0, dtypes=WIDE)
        for name in ["_np_sum", "_np_prod", "_np_max", "_np_min"]
    ),
    call("_np_sum", BLOCK, axis=1, dtype="float64", gradient=False),
    call("_np_sum", uniform()),
    # The original leaves a reduction of nothing unwritten or zero.
    call("_np_sum", uniform(3, 0), gradient=False, reference=lambda x: [x.sum()]),
    call("_np_prod", uniform(3, 0), gradient=False, reference=lambda x: [x.prod()]),
    *(
        call(name, tied(2, 3, 2), gradient=False, dtypes=("float32", "int32", "bool"), **axes)
        for name in ["_np_all", "_np_any"]
        for axes in AXES
    ),
    *(call("_np_cumsum", BLOCK, axis=axis) for axis in (None, 0, 1, 2)),
    # The original fails on a negative axis.
    call("_np_cumsum", BLOCK, axis=-1, gradient=False, reference=lambda x: [x.cumsum(-1)]),
    call("_np_cumsum", positive(2, 1031), axis=1, dtypes=WIDE),
    call("_np_cumsum", BLOCK, axis=1, dtype="float64", gradient=False),
    call("_np_copy", BLOCK, dtypes=EVERY_DTYPE),
    *(
        call(f"_np_atleast_{rank}d", uniform(), uniform(3), uniform(2, 3), BLOCK, gradient=False)
        for rank in (1, 2, 3)
    ),
    *(call("_np_diag", data, k=k) for data in (uniform(3), uniform(3, 4)) for k in (0, 1, -2)),
    *(call("_np_diagflat", uniform(2, 2), k=k) for k in (0, 2, -1)),
    *(
        call(name, uniform(3, 4, 5), **options)
        for name in ["_np_diagonal", "_np_trace"]
        for options in [
            {},
            {"offset": 1, "axis1": 2, "axis2": 0},
            {"offset": -1, "axis1": -2, "axis2": -1},
        ]
    ),
    call("_np_trace", uniform(4, 4), dtypes=WIDE),
    *(
        call("_np_dot", uniform(*left), uniform(*right))
        for left, right in [
            ((5,), (5,)),
            ((3, 4), (4, 5)),
            ((), (2, 3)),
            ((2, 3, 4), (4,)),
            ((4,), (4, 3)),
            ((2, 3, 4), (5, 4, 2)),
        ]
    ),
    call("_np_moveaxis", BLOCK, source=(0,), destination=(-1,), dtypes=NUMBERS),
    call("_np_moveaxis", BLOCK, source=(0, 1), destination=(2, 0)),
    *(call("_np_transpose", BLOCK, axes=axes) for axes in [None, (1, 0, 2), (-1, 0, 1)]),
    *(call("_np_reshape", BLOCK, newshape=shape) for shape in [(4, 6), (-1, 2)]),
    call("_np_reshape", uniform(1, 1), newshape=()),
    *(
        call("_npx_reshape", BLOCK, newshape=shape)
        for shape in [(-1, 4), (-2, -5), (-4,), (-2, -2, -6, 2, -1)]
    ),
    call("_npx_reshape", uniform(1, 3, 4), newshape=(-3, -4)),
    call("_npx_reshape", BLOCK, newshape=(-1, -2), reverse=True),
    *(call("_np_squeeze", uniform(1, 3, 1), axis=axis) for axis in (None, 0, (0, -1))),
    call("_np_squeeze", uniform(1, 1)),
    call("_np_roll", BLOCK, shift=5, dtypes=NUMBERS),
    call("_np_roll", BLOCK, shift=-1, axis=1),
    call("_np_roll", BLOCK, shift=(1, 6), axis=(0, -1)),
    call("_np_repeat", uniform(), repeats=3, gradient=False),
    call(
        "_npx_nonzero", constant(tied(3, 4, 2)), dynamic=True, dtypes=("float32", "int32", "bool")
    ),
    call("_npx_nonzero", constant(np.zeros(4)), dynamic=True),
    call("_npx_constraint_check", values([[True, True]]), dtypes=("bool",)),
]
