"""Scattering, coordinates, borders, diagonals and blocks."""

import numpy as np

from support.sample import FLOATS, NAN, NUMBERS, Sample, constant, index, uniform, values

POINTS = [[2, 0, 1], [1, 3, 0]]
IMAGE = uniform(2, 3, 4, 5)


def set_points(lhs, rhs, indices):
    result = lhs.copy()
    result[tuple(indices)] = rhs
    return [result]


def set_points_gradient(head, _, rhs, indices):
    return set_points(head, 0 * rhs, indices)[0], head[tuple(indices)]


SAMPLES = [
    Sample("scatter_nd", uniform(3), index(POINTS), shape=(3, 4), dtypes=NUMBERS),
    Sample("scatter_nd", uniform(2, 2, 5), index([[[3, 0], [1, 4]]], "int32"), shape=(6, 5)),
    Sample("_backward_gather_nd", uniform(4, 2), index([[1, 0, 1, 1]], "int32"), shape=(3, 2)),
    # The original works only in place.
    *(
        Sample(
            "_scatter_set_nd",
            uniform(3, 4, 2),
            uniform(3, 2),
            index(points, "int32"),
            shape=(3, 4, 2),
            dtypes=NUMBERS,
            reference=set_points,
            reference_gradient=set_points_gradient,
        )
        for points in (POINTS, [[-1, 0, -3], [-4, 3, 1]])
    ),
    Sample("_contrib_index_copy", uniform(5, 3), index([4, 0], "int64"), uniform(2, 3)),
    Sample(
        "batch_take", uniform(4, 3), index([0, 2, -1, 7], "int32"), gradient=False, dtypes=NUMBERS
    ),
    Sample(
        "fill_element_0index",
        *(uniform(3, 4), values([5, NAN, 7]), index([3, 0, 1])),
        into=uniform(3, 4),
        gradient=False,
        dtypes=("float32",),
    ),
    Sample(
        "_onehot_encode",
        *(index([3, 0, 1]), uniform(3, 4)),
        into=uniform(3, 4),
        gradient=False,
        dtypes=("float32",),
    ),
    *(Sample(name, constant(IMAGE), dtypes=NUMBERS) for name in ("shape_array", "size_array")),
    *(
        Sample("_contrib_index_array", constant(uniform(2, 3, 4)), **axes)
        for axes in ({}, {"axes": (-1, 0)}, {"axes": (1, 1)})
    ),
    *(
        Sample(name, constant(data), shape=shape, dtypes=("float32", "int32", "int64"))
        for name, data in (("_ravel_multi_index", POINTS), ("_unravel_index", [0, 11, 6, 4]))
        for shape in ((3, 4), (-1, 4))
    ),
    Sample("_contrib_arange_like", constant(uniform(3, 4)), start=2, step=0.5, repeat=2),
    Sample("_contrib_arange_like", constant(uniform(3, 4)), axis=-1, dtypes=NUMBERS),
    *(Sample("_eye", N=3, M=columns, k=k) for columns in (0, 2, 5) for k in (0, 1, -2, 6)),
    Sample("_eye", N=4, dtype="int8"),
    Sample("_linspace", start=2, stop=-3, num=7),
    Sample("_linspace", start=0, stop=10, num=4, endpoint=False, dtype="int32"),
    Sample("_linspace", start=1.5, stop=9, num=1, dtype="float64"),
    Sample("_split_v2", uniform(3, 7), indices=(0, 2, 3), dtypes=NUMBERS),
    Sample("_split_v2", uniform(7, 2), indices=(), sections=3, axis=0),
    Sample("_split_v2", uniform(2, 4, 3), indices=(), sections=3, axis=-1, squeeze_axis=True),
    *(Sample("diag", data, k=k) for data in (uniform(3), uniform(3, 5)) for k in (0, 2, -1)),
    Sample("diag", IMAGE, k=1, axis1=-1, axis2=1, dtypes=NUMBERS),
    Sample("depth_to_space", uniform(2, 8, 3, 2), block_size=2, dtypes=NUMBERS),
    Sample("space_to_depth", uniform(2, 2, 6, 3), block_size=3, dtypes=NUMBERS),
    *(
        Sample("Pad", data, mode=mode, pad_width=(0, 0, 0, 0, *widths), constant_value=1.5)
        for mode in ("constant", "edge", "reflect")
        for data, widths in ((IMAGE, (3, 1, 0, 4)), (uniform(1, 2, 3, 3, 4), (1, 2, 2, 0, 1, 1)))
    ),
    *(
        Sample("Crop", *inputs, num_args=len(inputs), dtypes=FLOATS[:1], **options)
        for inputs, options in (
            ([IMAGE], {"h_w": (2, 3), "offset": (2, 1)}),
            ([IMAGE], {"h_w": (3, 2), "center_crop": True}),
            ([IMAGE, uniform(1, 1, 4, 2)], {"offset": (0, 3)}),
        )
    ),
    Sample("khatri_rao", uniform(2, 3), uniform(4, 3), uniform(2, 3), num_args=3, gradient=False),
    # The original has no gradient.
    Sample(
        "khatri_rao",
        *(uniform(2, 3), uniform(4, 3)),
        num_args=2,
        reference_gradient=lambda head, a, b: (
            np.einsum("ijk,jk->ik", head.reshape(2, 4, 3), b, dtype="float64"),
            np.einsum("ijk,ik->jk", head.reshape(2, 4, 3), a, dtype="float64"),
        ),
    ),
]
