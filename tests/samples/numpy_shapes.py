"""NumPy's operators that join, split, pad, edit and select."""

from functools import partial

import numpy as np

from samples.numpy_operators import BLOCK
from support.references import call, like_numpy, linear
from support.sample import EVERY_DTYPE, NUMBERS, constant, tied, uniform, values

MATRIX = uniform(3, 4)
MASK = constant([[1, 0, 1, 0], [0, 0, 1, 1], [0, 1, 0, 0]], "bool")
STACKS = ["_npi_vstack", "_npi_hstack", "_npi_dstack", "_npi_column_stack"]


def insertion(name, obj, axis, *inputs, **options):
    def insert(array, *others):
        where = others[-1] if obj is None else obj
        return np.insert(array, where, options["val"] if "val" in options else others[0], axis)

    return linear(f"_npi_insert_{name}", insert, *inputs, axis=axis, **options)


def deletion(obj, axis, *inputs, **options):
    def delete(array, *_):
        return np.delete(array, obj, axis)

    return linear("_npi_delete", delete, *inputs, axis=axis, dynamic=True, **options)


def assignment(axis, *inputs, **options):
    def assign(data, mask, *value):
        data = data.copy()
        data[(slice(None),) * axis + (mask,)] = value[0] if value else options["value"]
        return data

    kind = "scalar" if "value" in options else "tensor"
    return linear(f"_npi_boolean_mask_assign_{kind}", assign, *inputs, start_axis=axis, **options)


def padding(data, widths, mode):
    return linear("_npi_pad", lambda x: np.pad(x, widths, mode), data, pad_width=widths, mode=mode)


SAMPLES = [
    *(call("_npi_concatenate", BLOCK, uniform(2, 1, 4), BLOCK, axis=a) for a in (1, -2, None)),
    call("_npi_concatenate", MATRIX, uniform(0, 4), dtypes=NUMBERS),
    like_numpy(
        "_npi_concatenate",
        lambda *x: np.concatenate(x),
        MATRIX,
        constant(MATRIX, "int8"),
        dtypes=("float32", "int64"),
    ),
    *(call("_npi_stack", MATRIX, MATRIX, axis=axis) for axis in (0, -1)),
    *(
        call(name, uniform(*shape), uniform(*shape))
        for name in STACKS
        for shape in [(), (3,), (3, 2), (2, 3, 2)]
    ),
    call("_npi_vstack", uniform(4), MATRIX),
    call("_npi_column_stack", uniform(3), MATRIX),
    call("_npi_hsplit", BLOCK, indices=(0, 1, 1)),
    call("_npi_hsplit", uniform(6), indices=(), sections=3),
    call("_npi_dsplit", BLOCK, indices=(0, 3), axis=2),
    *(call("_npi_flip", BLOCK, axis=axis) for axis in (None, 1, (0, 2))),
    linear("_npi_flip", lambda x: np.flip(x, -1), BLOCK, axis=-1),
    *(
        linear("_npi_rot90", partial(np.rot90, k=k, axes=(2, 0)), BLOCK, k=k, axes=(-1, 0))
        for k in (0, 1, 2, -1)
    ),
    call("_npi_rot90", MATRIX, axes=(0, 1), gradient=False, dtypes=NUMBERS),
    *(call("_npi_broadcast_to", uniform(3, 1), shape=shape) for shape in [(2, 3, 4), (2, -2, 2)]),
    *(call("_npi_tril", data, k=k) for data in (uniform(3), BLOCK) for k in (0, 1, -1)),
    call("_npi_pad", MATRIX, pad_width=((1, 2), (0, 3)), constant_value=1.5),
    *(
        padding(data, widths, mode)
        for mode in ["edge", "reflect", "symmetric"]
        for data, widths in [
            (MATRIX, ((1, 2), (0, 9))),
            (uniform(3), (4, 1)),
            (uniform(1, 2), (2,)),
        ]
    ),
    *(
        call("_npi_pad", MATRIX, pad_width=((1, 2), (2, 3)), mode=mode, gradient=False)
        for mode in ["maximum", "minimum"]
    ),
    *(call("_npi_diff", BLOCK, n=n, axis=axis) for n, axis in [(0, 0), (1, -1), (2, 1)]),
    call("_npi_diff", BLOCK, n=5, gradient=False, dtypes=("int32",)),
    call("_npi_ediff1d", MATRIX),
    call("_npi_ediff1d", MATRIX, uniform(2), to_end_arr_given=True, to_begin_scalar=7),
    call(
        "_npi_ediff1d", MATRIX, MATRIX, uniform(2), to_begin_arr_given=True, to_end_arr_given=True
    ),
    *(call("_npi_polyval", uniform(terms), MATRIX) for terms in (1, 4)),
    call("_npi_polyval", uniform(4), MATRIX, dtypes=("int32", "int64")),
    insertion("scalar", 2, None, MATRIX, uniform(3), int_ind=2),
    insertion("scalar", -1, 1, MATRIX, uniform(2, 3), int_ind=-1),
    insertion("scalar", 3, 0, MATRIX, int_ind=3, val=7),
    insertion("slice", slice(None, None, -2), 1, MATRIX, uniform(3, 1), step=-2),
    insertion("slice", slice(2, 1), 1, MATRIX, start=2, stop=1, step=1, val=7),
    insertion("tensor", None, 1, MATRIX, uniform(3, 4), constant([4, 1, -3, 0], "int64")),
    insertion("tensor", None, 0, MATRIX, uniform(2, 4), constant([1], "int64")),
    insertion("tensor", None, None, MATRIX, constant([12, 0], "int64"), val=7),
    deletion(-1, 1, MATRIX, int_ind=-1),
    deletion(slice(9, 2, -3), None, MATRIX, start=9, stop=2, step=-3),
    deletion([2, 0], 0, MATRIX, constant([2, 0, 2, 3, -2], "int32")),
    call("_npi_where", MASK, uniform(2, 1, 4), uniform(3, 1), dtypes=EVERY_DTYPE),
    call("_npi_where", tied(4), uniform(), MATRIX),
    linear("_npi_where_lscalar", lambda c, x: np.where(c, 3, x), MASK, uniform(4), scalar=3),
    call("_npi_where_rscalar", MASK, uniform(4), scalar=3),
    call("_npi_where_scalar2", constant(tied(3, 4)), x=1.5, y=-2),
    assignment(0, MATRIX, MASK, value=7),
    assignment(1, BLOCK, MASK, value=7),
    *(assignment(0, MATRIX, MASK, uniform(*shape)) for shape in [(), (1,), (5,)]),
    *(assignment(0, uniform(3, 4, 2), MASK, uniform(*shape)) for shape in [(2,), (5, 1), (5, 2)]),
    *(assignment(1, BLOCK, MASK, uniform(*shape)) for shape in [(2, 1), (2, 5)]),
    call("_npi_share_memory", values([1]), values([1]), gradient=False, dtypes=("float32",)),
]
