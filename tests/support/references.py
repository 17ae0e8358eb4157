"""Samples of NumPy operators. Where the original refuses or is wrong, they are held to NumPy."""

from functools import partial

import numpy as np

from support.sample import Sample

call = partial(Sample, numpy=True)


def like_numpy(name, function, *inputs, gradient=None, **options):
    """`gradient` is a function of the head gradient and the inputs; without one, none is taken."""
    return call(
        name,
        *inputs,
        gradient=gradient is not None,
        reference=lambda *arrays: [function(*arrays)],
        reference_gradient=gradient,
        **options,
    )


def linear(name, function, *inputs, **options):
    """For a function that is linear in each input, so that a step of 1 gives its exact gradient."""
    wanted = [at for at, data in enumerate(inputs) if data.differentiated]

    def gradient(head, *arrays):
        def slope(position, element):
            point = [x.astype("float64") if at in wanted else x for at, x in enumerate(arrays)]
            before = np.array(function(*point))
            point[position][element] += 1
            return (head * (function(*point) - before)).sum()

        return [
            np.reshape([slope(at, i) for i in np.ndindex(arrays[at].shape)], arrays[at].shape)
            for at in wanted
        ]

    return like_numpy(name, function, *inputs, gradient=gradient, **options)
