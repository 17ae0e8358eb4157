"""Pooling regions of interest."""

import numpy as np

from support.sample import Sample, constant, tied, uniform, values

IMAGES = uniform(2, 3, 9, 11)
BY_POSITION = uniform(2, 36, 9, 11)
# Inside, over the edges, smaller than a pixel, and outside.
BOXES = [
    [0, 1.3, 2.1, 17.6, 14.2],
    [1, -5.2, -3.1, 9.4, 30.3],
    [1, 8.2, 6.3, 8.7, 6.9],
    [0, 40.1, 1.2, 47.3, 5.5],
    [1, 0, 0, 21, 17],
]
ROIS = values(BOXES)
ROTATED = constant([[0, 10, 8, 12.2, 7.1, 30], [1, 3, 15, 9.3, 14.2, -115], [1, 9, 9, 1, 1, 0]])
BINS = {"pooled_size": (2, 3), "spatial_scale": 0.5}
GRID = {"spatial_scale": 0.5, "output_dim": 4, "pooled_size": 3}


def rotated(sampling_ratio):
    """The original has no gradient. With fixed regions, the result is linear in the images."""
    name, parameters = "_contrib_RROIAlign", {**BINS, "sampling_ratio": sampling_ratio}

    def gradient(head, images, rois):
        from support import registry
        from support.frontend import nd

        batch, _, *space = images.shape
        units = np.eye(batch * np.prod(space)).reshape(-1, batch, *space).swapaxes(0, 1)
        arrays = [nd.array(array, dtype="float64") for array in (units, rois)]
        weights = registry.invoke(name, arrays, parameters)[0].asnumpy()
        by_channel = np.einsum("rpyx,rcyx->cp", weights, head)
        return [by_channel.reshape(-1, batch, *space).swapaxes(0, 1)]

    return Sample(name, IMAGES, ROTATED, reference_gradient=gradient, **parameters)


SAMPLES = [
    Sample("ROIPooling", IMAGES, ROIS, **BINS),
    Sample(
        "ROIPooling", tied(2, 3, 9, 11), values([*BOXES, [-1, 0, 0, 9, 9], [2, 0, 0, 9, 9]]), **BINS
    ),
    *(
        Sample("_contrib_ROIAlign", images, ROIS, sample_ratio=ratio, **BINS, **options)
        for ratio in (2, -1)
        for images, options in [
            (IMAGES, {}),
            (uniform(2, 10, 9, 11), {"aligned": True}),
            (BY_POSITION, {"position_sensitive": True}),
        ]
    ),
    rotated(2),
    rotated(-1),
    Sample("_contrib_PSROIPooling", BY_POSITION, ROIS, **GRID),
    Sample("_contrib_PSROIPooling", uniform(2, 16, 9, 11), ROIS, group_size=2, **GRID),
    Sample(
        "_contrib_DeformablePSROIPooling", BY_POSITION, ROIS, group_size=3, no_trans=True, **GRID
    ),
    Sample(
        "_contrib_DeformablePSROIPooling",
        *(uniform(2, 16, 9, 11), ROIS, uniform(5, 4, 2, 2)),
        group_size=2,
        part_size=2,
        sample_per_part=3,
        trans_std=0.125,
        **GRID,
    ),
]
