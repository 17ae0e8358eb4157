"""Operators that select by index or by mask."""

import numpy as np

from support.sample import FLOATS, NUMBERS, Sample, index, uniform

INDEX_DTYPES = ("float32", "int32", "int64")
# Many repeats of few rows, so that the gradient's additions collide.
CROWDED = np.arange(300).reshape(20, 15) * 7 % 5

SAMPLES = [
    *(
        Sample("take", uniform(5, 3), index([[0, 4], [2, 2]], dtype), dtypes=NUMBERS)
        for dtype in INDEX_DTYPES
    ),
    *(
        Sample("take", uniform(3, 4, 5), index([-7, -1, 0, 2, 2, 3, 9]), axis=axis, mode=mode)
        for axis in (0, 1, -1)
        for mode in ("clip", "wrap")
    ),
    Sample("take", uniform(4, 3), index([3, 0, 1, 1]), mode="raise"),
    Sample("take", uniform(4, 3), index([0.75, 2.5])),
    Sample("take", uniform(5, 33), index(CROWDED)),
    *(
        Sample("pick", uniform(3, 4), index([3, 0, 2], dtype), dtypes=NUMBERS)
        for dtype in INDEX_DTYPES
    ),
    Sample("pick", uniform(2, 3, 2), index([[0, 2], [1, 1]]), axis=1, keepdims=True),
    Sample("pick", uniform(3, 4), index([[1], [0], [3]]), axis=1),
    *(
        Sample("pick", uniform(3, 4), index([-1, 5, 3, -5]), axis=0, mode=mode)
        for mode in ("clip", "wrap")
    ),
    *(
        Sample("one_hot", index([[1, 0], [3, 2]], dtype), depth=4, dtypes=("float32",))
        for dtype in INDEX_DTYPES
    ),
    *(
        Sample(
            "one_hot",
            index([-1, 2, 3]),
            depth=3,
            on_value=8,
            off_value=1,
            dtype=dtype,
            dtypes=("float32",),
        )
        for dtype in NUMBERS
    ),
    *(
        Sample("gather_nd", uniform(3, 4), index([[0, 2, 2], [1, 3, 3]], dtype), dtypes=NUMBERS)
        for dtype in INDEX_DTYPES
    ),
    Sample("gather_nd", uniform(3, 4, 5), index([[[0, 1], [2, 1]], [[3, 0], [1, 0]]])),
    Sample("gather_nd", uniform(3, 4), index([[-1, 0, -3]]), gradient=False),
    *(
        Sample(
            "Embedding",
            index(CROWDED, index_dtype),
            uniform(5, 33),
            input_dim=5,
            output_dim=33,
            dtype=dtype,
            dtypes=(dtype,),
        )
        for index_dtype, dtype in zip(INDEX_DTYPES, FLOATS)
    ),
    Sample(
        "_contrib_SparseEmbedding",
        index([3, 1, 3]),
        uniform(4, 3),
        input_dim=4,
        output_dim=3,
        dtypes=("float32",),
        gradient=False,
        reference=lambda at, table: [table[at.astype(int)]],
    ),
    Sample(
        "Embedding",
        index([-1, 1, 9]),
        uniform(4, 3),
        input_dim=4,
        output_dim=3,
        dtypes=("float32",),
    ),
    Sample(
        "_contrib_boolean_mask", uniform(4, 3), index([0, 1, 0, 1]), dynamic=True, dtypes=NUMBERS
    ),
    Sample(
        "_contrib_boolean_mask", uniform(300), index(CROWDED.ravel() % 2, "int32"), dynamic=True
    ),
    Sample(
        "_contrib_boolean_mask",
        uniform(3, 2),
        index([0, 0, 0]),
        dynamic=True,
        numpy=True,
        gradient=False,
    ),
]
