"""Matrix products."""

from support.sample import Sample, uniform

FLIPS = [(False, False), (True, False), (False, True), (True, True)]


def matrix(*shape, flipped):
    return uniform(*shape[:-2], shape[-1], shape[-2]) if flipped else uniform(*shape)


def product(name, batch, rows, inner, columns, flip_a, flip_b):
    left = matrix(*batch, rows, inner, flipped=flip_a)
    right = matrix(*batch, inner, columns, flipped=flip_b)
    return Sample(name, left, right, transpose_a=flip_a, transpose_b=flip_b)


SAMPLES = [
    *(product("dot", (), 5, 17, 3, *flips) for flips in FLIPS),
    *(
        product("dot", (), *sizes, False, False)
        for sizes in [(1, 70, 130), (130, 70, 1), (33, 33, 33), (70, 300, 130)]
    ),
    Sample("dot", uniform(7), uniform(7)),
    Sample("dot", uniform(3, 4), uniform(4)),
    Sample("dot", uniform(2, 3, 4), uniform(4, 5, 2)),
    Sample("dot", uniform(4, 2, 3), uniform(5, 2, 4), transpose_a=True, transpose_b=True),
    *(product("batch_dot", (3,), 5, 17, 4, *flips) for flips in FLIPS),
    product("batch_dot", (2, 3), 8, 8, 8, False, True),
    *(
        Sample(
            "FullyConnected",
            uniform(batch, width),
            uniform(hidden, width),
            uniform(hidden),
            num_hidden=hidden,
        )
        for batch, width, hidden in [
            (4, 6, 5),
            (1, 130, 70),
            (33, 17, 1),
            (9, 9, 9),
            (70, 300, 130),
        ]
    ),
    Sample("FullyConnected", uniform(2, 3, 4), uniform(5, 12), num_hidden=5, no_bias=True),
    Sample(
        "FullyConnected", uniform(2, 3, 4), uniform(5, 4), uniform(5), num_hidden=5, flatten=False
    ),
    Sample("FullyConnected", uniform(4), uniform(5, 1), uniform(5), num_hidden=5),
]
