"""Sampling images between their pixels: grids, correlations and deformable convolutions."""

import numpy as np

from support.sample import FLOAT32_CONSTANTS, Sample, tied, uniform, values

IMAGES = uniform(2, 3, 5, 7)
AFFINE = {"transform_type": "affine", "target_shape": (4, 6)}
MATRICES = uniform(2, 6, low=-1, high=1)
# The original generates no grids in float64.
NARROW = ("float32", "float16")
WINDOW = {"kernel": (2, 3), "stride": (2, 1), "dilate": (1, 2), "pad": (1, 2)}


def modulated(data, offset, mask, weight, bias=None, *, stride, dilate, pad, **_):
    """A pixel's weight is a tent of its distance, on the side that the real part is on, so that a
    small imaginary step gives the slope."""
    (batch, channels), (filters, _, *kernel), space = data.shape[:2], weight.shape, mask.shape[2:]
    offset = offset.reshape(batch, -1, *kernel, 2, *space)
    taps = np.indices((*kernel, *space))
    tents = []
    for axis in (0, 1):
        whole = taps[axis] * dilate[axis] + taps[axis + 2] * stride[axis] - pad[axis]
        away = (whole + offset[:, :, :, :, axis])[..., None] - np.arange(data.shape[axis + 2])
        tents.append((1 - away * np.sign(away.real)) * (np.abs(away.real) < 1))
    images = data.reshape(batch, offset.shape[1], -1, *data.shape[2:])
    read = np.einsum("ndchw,ndijyxh,ndijyxw->ndcijyx", images, *tents, optimize=True)
    read = read * mask.reshape(batch, -1, 1, *kernel, *space)
    groups = channels // weight.shape[1]
    read = read.reshape(batch, groups, -1, *space)
    sums = np.einsum("ngkyx,gfk->ngfyx", read, weight.reshape(groups, filters // groups, -1))
    return sums.reshape(batch, filters, *space) + (0 if bias is None else bias[:, None, None])


def modulated_sample(*inputs, **parameters):
    """The original has no gradient on the CPU."""

    def gradients(head, *arrays):
        arrays, step = [array.astype("complex128") for array in arrays], 1e-30
        for array in arrays:
            gradient = np.zeros(array.shape)
            for at in np.ndindex(array.shape):
                array[at] += step * 1j
                gradient[at] = np.sum(modulated(*arrays, **parameters).imag * head) / step
                array[at] = array[at].real
            yield gradient

    name = "_contrib_ModulatedDeformableConvolution"
    return Sample(name, *inputs, reference_gradient=gradients, **parameters)


SAMPLES = [
    Sample("BilinearSampler", IMAGES, uniform(2, 2, 4, 6, low=-1.5, high=1.5)),
    Sample("BilinearSampler", uniform(2, 11, 3, 4), uniform(2, 2, 4, 6, low=-1.5, high=1.5)),
    Sample("BilinearSampler", IMAGES, tied(2, 2, 3, 3)),
    Sample("GridGenerator", MATRICES, dtypes=NARROW, **AFFINE),
    Sample("GridGenerator", uniform(2, 2, 4, 5), transform_type="warp", dtypes=NARROW),
    Sample("SpatialTransformer", IMAGES, MATRICES, sampler_type="bilinear", **AFFINE),
    *(
        # Its gradient divides by a float32.
        Sample("Correlation", *inputs, is_multiply=multiply, tolerance=FLOAT32_CONSTANTS, **window)
        for multiply in (True, False)
        for *inputs, window in [
            (IMAGES, IMAGES, {}),
            (tied(1, 2, 7, 6), tied(1, 2, 7, 6), {"stride1": 2, "pad_size": 1}),
            (
                uniform(2, 2, 8, 9),
                uniform(2, 2, 8, 9),
                dict(kernel_size=3, max_displacement=3, stride1=2, stride2=2, pad_size=2),
            ),
        ]
    ),
    Sample(
        "_contrib_DeformableConvolution",
        *(uniform(2, 6, 5, 4), uniform(2, 36, 3, 4), uniform(4, 3, 2, 3), uniform(4)),
        num_filter=4,
        num_group=2,
        num_deformable_group=3,
        **WINDOW,
    ),
    # Training starts from offsets of zero, where every tap lies on a pixel.
    Sample(
        "_contrib_DeformableConvolution",
        *(uniform(1, 2, 4, 4), values(np.zeros((1, 18, 4, 4))), uniform(3, 2, 3, 3)),
        kernel=(3, 3),
        pad=(1, 1),
        num_filter=3,
        no_bias=True,
    ),
    modulated_sample(
        *(uniform(1, 4, 3, 2), uniform(1, 24, 2, 2), uniform(1, 12, 2, 2)),
        *(uniform(4, 2, 2, 3), uniform(4)),
        num_filter=4,
        num_group=2,
        num_deformable_group=2,
        **WINDOW,
    ),
    modulated_sample(
        *(uniform(2, 2, 3, 2), uniform(2, 12, 2, 2), uniform(2, 6, 2, 2), uniform(3, 2, 2, 3)),
        num_filter=3,
        no_bias=True,
        **WINDOW,
    ),
]
