"""Operators that rearrange, repeat, cut and join arrays."""

from support.sample import FLOATS, NUMBERS, Sample, uniform

BLOCK = uniform(2, 3, 4)
# One dtype of each element size.
SIZES = (*FLOATS, "uint8")

RESHAPES = [(4, 6), (-1,), (0, -1), (4, 0, 2), (-2,), (2, -2, 1), (-3, 4), (0, -3), (-3, -2)]
RESHAPES += [(-4, 1, 2, -2), (2, -4, -1, 3, -2), (2, 3, -4, 2, -1)]
SLICES = [
    {"begin": (1,), "end": (3,)},
    {"begin": (0, 1, 2), "end": (4, 4, 5)},
    {"begin": (None, -3, None), "end": (None, -1, 4)},
    {"begin": (None, 0, 1), "end": (None, 5, None), "step": (2, None, 3)},
    {"begin": (None, 4, -1), "end": (None, 0, None), "step": (-1, -2, -4)},
    {"begin": (1, 2), "end": (100, 3)},
]
SLICE_SHAPES = [(2, 5, 6), (4, 3, 3), (4, 2, 4), (2, 5, 2), (4, 2, 2), (3, 1, 6)]

SAMPLES = [
    Sample("Reshape", BLOCK, shape=(6, 4), dtypes=NUMBERS),
    *(Sample("Reshape", BLOCK, shape=shape, dtypes=("float32",)) for shape in RESHAPES),
    Sample("Reshape", uniform(10, 5, 4), shape=(-1, 0), reverse=True),
    Sample("Reshape", BLOCK, shape=(-3, 0), reverse=True),
    Sample("Reshape", BLOCK, target_shape=(0, 4)),
    Sample("Reshape", BLOCK, target_shape=(7, 12), keep_highest=True),
    Sample("Flatten", BLOCK, dtypes=NUMBERS),
    Sample("Flatten", uniform(5)),
    Sample("reshape_like", BLOCK, uniform(6, 4), dtypes=NUMBERS),
    Sample(
        "reshape_like",
        uniform(30, 7),
        uniform(15, 2, 4),
        lhs_begin=0,
        lhs_end=1,
        rhs_begin=0,
        rhs_end=2,
    ),
    Sample("reshape_like", uniform(3, 12), uniform(4, 2, 2, 3), lhs_begin=-1, rhs_begin=1),
    *(Sample("expand_dims", BLOCK, axis=axis) for axis in (0, 2, 3, -1, -4)),
    *(Sample("squeeze", uniform(1, 3, 1, 2), axis=axis) for axis in (None, 0, -2, (0, 2))),
    Sample("squeeze", uniform(1, 1)),
    Sample("transpose", BLOCK, dtypes=NUMBERS),
    Sample("transpose", uniform(70, 70), dtypes=SIZES),
    Sample("transpose", uniform(33, 130), dtypes=SIZES),
    *(
        Sample("transpose", uniform(2, 17, 5, 6), axes=axes)
        for axes in [(0, 2, 3, 1), (0, 3, 1, 2), (1, 0, 2, 3), (0, 1, 2, 3)]
    ),
    Sample("transpose", uniform(2, 3, 1, 2, 3, 2), axes=(5, 3, 1, 0, 2, 4)),
    Sample("SwapAxis", BLOCK, dim1=0, dim2=2, dtypes=NUMBERS),
    Sample("SwapAxis", uniform(3, 3, 3), dim1=-1, dim2=1),
    Sample("SwapAxis", BLOCK),
    Sample("broadcast_to", uniform(1, 3, 1), shape=(2, 3, 4), dtypes=NUMBERS),
    Sample("broadcast_to", uniform(2, 1), shape=(0, 5)),
    Sample("broadcast_axis", uniform(1, 3, 1), axis=(0, 2), size=(2, 4), dtypes=NUMBERS),
    Sample("broadcast_axis", uniform(2, 1), axis=1, size=3),
    Sample("broadcast_like", uniform(1, 3, 1), BLOCK, dtypes=NUMBERS),
    Sample("broadcast_like", uniform(1, 2), uniform(3, 4, 5), lhs_axes=(0,), rhs_axes=(-1,)),
    *(Sample("slice", uniform(4, 5, 6), dtypes=SIZES, **region) for region in SLICES),
    *(
        Sample(
            "_slice_assign",
            uniform(4, 5, 6),
            uniform(*shape),
            gradient=False,
            dtypes=SIZES,
            **region,
        )
        for region, shape in zip(SLICES, SLICE_SHAPES)
    ),
    Sample(
        "_slice_assign",
        uniform(70),
        uniform(70),
        begin=(None,),
        end=(None,),
        step=(-1,),
        gradient=False,
    ),
    *(
        Sample(
            "_slice_assign_scalar",
            uniform(4, 5, 6),
            scalar=7,
            gradient=False,
            dtypes=SIZES,
            **region,
        )
        for region in SLICES
    ),
    Sample("slice_axis", BLOCK, axis=1, begin=1, end=3, dtypes=NUMBERS),
    Sample("slice_axis", BLOCK, axis=-1, begin=-3, end=None),
    Sample("slice_axis", BLOCK, axis=0, begin=0, end=-1),
    Sample("slice_like", uniform(4, 5, 6), BLOCK, dtypes=NUMBERS),
    Sample("slice_like", uniform(4, 5, 6), BLOCK, axes=(0, -1)),
    Sample("Concat", uniform(2, 1, 4), BLOCK, uniform(2, 2, 4), dtypes=NUMBERS),
    Sample("Concat", BLOCK, uniform(1, 3, 4), dim=0),
    Sample("Concat", BLOCK, uniform(2, 3, 17), dim=-1),
    Sample("Concat", BLOCK),
    Sample("Concat", *[uniform(2, 3)] * 12),
    Sample("stack", BLOCK, BLOCK, dtypes=NUMBERS),
    *(Sample("stack", BLOCK, BLOCK, BLOCK, axis=axis) for axis in (1, -1)),
    Sample("SliceChannel", uniform(2, 6, 3), num_outputs=3, dtypes=NUMBERS),
    Sample("SliceChannel", BLOCK, num_outputs=4, axis=-1, squeeze_axis=True),
    Sample("SliceChannel", BLOCK, num_outputs=1, axis=0),
    Sample("tile", uniform(2, 3), reps=(2, 3), dtypes=NUMBERS),
    *(Sample("tile", uniform(2, 3), reps=reps) for reps in [(2,), (2, 1, 2), (1, 1)]),
    Sample("repeat", uniform(2, 3), repeats=2, dtypes=NUMBERS),
    *(Sample("repeat", BLOCK, repeats=3, axis=axis) for axis in (0, 1, -1)),
    Sample("reverse", BLOCK, axis=1, dtypes=NUMBERS),
    Sample("reverse", BLOCK, axis=(0, 2)),
]
