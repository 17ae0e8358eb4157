"""More calls for the operators whose speed depends on the lengths of their axes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from support.sample import Sample, uniform

from .realistic import FORWARD, NUMPY, WINDOW, below, drawn, lstm

# The shape and the axis: one long row, few long rows, many short ones, and likewise for columns.
ROWS = [((2**21,), 0), ((32, 50_000), 1), ((4096, 256), 1), ((2**17, 8), 1)]
LINES = [*ROWS, ((2**17, 8), 0), ((1024, 1024), 0), ((8, 2**17), 0)]
# The sizes m, k and n of a product.
PRODUCTS = [(1, 4096, 4096), (4096, 4096, 1), (8, 2048, 2048), (32, 65536, 32), (4096, 8, 512)]


def definite(count: int, side: int) -> Any:
    def draw(random: np.random.RandomState) -> Any:
        factor = random.uniform(-1, 1, (count, side, side))
        return factor @ factor.transpose(0, 2, 1) / side + np.eye(side)

    return replace(drawn(draw), differentiated=True)


ALONG_AXES = [
    *(
        Sample(name, uniform(*shape), axis=axis, **options)
        for name, options in [
            *((name, {}) for name in ("sum", "max", "norm", "softmax", "log_softmax")),
            *((name, FORWARD) for name in ("argmax", "sort")),
            ("topk", {"k": 5, **FORWARD}),
            *((name, NUMPY) for name in ("_np_cumsum", "_npi_var")),
        ]
        for shape, axis in LINES
    ),
    *(Sample("topk", uniform(*shape), k=1000, **FORWARD) for shape, _ in ROWS[:2]),
    *(Sample("LayerNorm", uniform(*shape), *[uniform(shape[-1])] * 2) for shape, _ in ROWS[1:]),
    *(
        Sample("broadcast_mul", uniform(*shape), uniform(*other))
        for shape in [(2**17, 8), (8, 2**17)]
        for other in [(shape[0], 1), (1, shape[1])]
    ),
    *(Sample("transpose", uniform(*shape)) for shape in [(2**18, 3), (3, 2**18), (1024, 1024)]),
    *(Sample("Concat", *[uniform(*shape)] * 2, num_args=2) for shape in [(2**17, 4), (4, 2**17)]),
]

INDEXED = [
    *(
        Sample("take", uniform(rows, width), below(rows, count))
        for rows, width, count in [(2**20, 1, 2**20), (16, 8, 2**17), (8, 2**17, 8)]
    ),
    Sample("take", uniform(1024, 1024), below(1024, 1024), axis=1),
    *(Sample("pick", uniform(*shape), below(shape[1], shape[0])) for shape, _ in ROWS[1:]),
]

MATRICES = [
    *(Sample("dot", uniform(m, k), uniform(k, n)) for m, k, n in PRODUCTS),
    *(Sample("batch_dot", *[uniform(n, side, side)] * 2) for n, side in [(8192, 4), (3, 384)]),
    *(
        Sample(f"_linalg_{name}", definite(count, side))
        for name in ("potrf", "inverse")
        for count, side in [(4096, 4), (64, 32), (1, 1024)]
    ),
    *(Sample("_contrib_fft", uniform(*shape), **FORWARD) for shape in [(1, 2**18), (2**15, 16)]),
]

IMAGES = [
    *(
        Sample("Pooling", uniform(*shape), pool_type=kind, stride=(2, 2), **WINDOW)
        for kind in ("max", "avg")
        for shape in [(1, 3, 512, 512), (1, 256, 56, 56)]
    ),
    Sample("Pooling", uniform(8, 2048, 7, 7), pool_type="avg", global_pool=True),
    Sample("Embedding", below(50, 2**14), uniform(50, 64), input_dim=50, output_dim=64),
]


def layer(
    name: str, data: tuple[int, ...], filters: int, groups: int, side: int, stride: int
) -> Any:
    both = (filters, data[1]) if name == "Convolution" else (data[1], filters)
    weight, pad = uniform(both[0], both[1] // groups, side, side), (side - stride + 1) // 2
    window = {"kernel": (side, side), "stride": (stride, stride), "pad": (pad, pad)}
    options = {"num_filter": filters, "num_group": groups, "no_bias": True}
    return Sample(name, uniform(*data), weight, **window, **options)


# Narrow groups, few filters, bilinear enlarging, and a small recurrent layer.
LAYERS = [
    layer("Convolution", (4, 128, 56, 56), 128, 32, 3, 1),
    layer("Convolution", (4, 256, 56, 56), 256, 32, 3, 2),
    layer("Convolution", (4, 96, 56, 56), 96, 96, 3, 1),
    layer("Convolution", (1, 32, 128, 128), 3, 1, 9, 1),
    layer("Deconvolution", (2, 21, 32, 32), 21, 21, 16, 8),
    lstm(200, 4, 64, reach=0.1),
]

SHAPES = ALONG_AXES + INDEXED + MATRICES + IMAGES + LAYERS
