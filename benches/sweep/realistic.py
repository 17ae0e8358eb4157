"""Calls for the operators whose small samples cannot simply be repeated to a realistic size."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable

import numpy as np

from support.sample import Input, Sample, constant, positive, state, uniform, values


def drawn(draw: Callable[[np.random.RandomState], Any], dtype: str | None = None) -> Any:
    return Input("drawn", lambda random, _: draw(random), dtype, differentiated=False)


def below(limit: int, *shape: int, dtype: str | None = None) -> Any:
    return drawn(lambda random: random.randint(limit, size=shape), dtype)


def boxes(*shape: int, side: float = 1, before: tuple[Any, ...] = ()) -> Any:
    """Corners, after a column for each number or function of the generator in `before`."""

    def draw(random: np.random.RandomState) -> Any:
        low, size = random.uniform(0, 0.7, (*shape, 2)), random.uniform(0.05, 0.3, (*shape, 2))
        columns = [np.full((*shape, 1), x(random) if callable(x) else x) for x in before]
        return np.concatenate([*columns, side * low, side * (low + size)], axis=-1)

    return drawn(draw)


def definite(random: np.random.RandomState) -> Any:
    factor = random.uniform(-1, 1, (4, 192, 192))
    return factor @ factor.transpose(0, 2, 1) / 192 + np.eye(192)


IMAGES, FEATURES = uniform(8, 64, 56, 56), uniform(2, 256, 38, 50)
PHOTO, SQUARE = below(256, 480, 640, 3, dtype="uint8"), uniform(512, 512)
DEFINITE = replace(drawn(definite), differentiated=True)
REGULAR = values(np.eye(400) + np.random.RandomState(0).uniform(0, 1 / 400, (400, 400)))
REGIONS = boxes(128, side=600, before=(1,))
TURNED = [[1, 100 + 4 * i, 500 - 3 * i, 120, 80, i] for i in range(128)]
JITTER: dict[str, Any] = {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}
POOLED: dict[str, Any] = {"pooled_size": (7, 7), "spatial_scale": 1 / 16}
WINDOW: dict[str, Any] = {"kernel": (3, 3), "pad": (1, 1)}
LAYER: dict[str, Any] = {"num_filter": 64, "no_bias": True, **WINDOW}
NUMPY: dict[str, Any] = {"numpy": True}
FORWARD: dict[str, Any] = {"gradient": False}
RANGE = [constant([-1]), constant([1])]
CLASSES, LABELS = uniform(512, 1000), below(1000, 512)
ANCHORS, LENGTHS = boxes(1, 8732), drawn(lambda random: random.randint(1, 100, 32))
SCORES = uniform(1, 18, 38, 50, low=0, high=1), uniform(1, 36, 38, 50, low=-0.3, high=0.3)
PROPOSED: dict[str, Any] = {"scales": (8, 16, 32), **FORWARD}
STATISTICS = [uniform(64), uniform(64), state(uniform(64)), state(positive(64))]
QKV, KV, WEIGHTS = uniform(128, 8, 3 * 768), uniform(128, 8, 2 * 768), uniform(96, 128, 128)


def attention(name: str, *inputs: Any) -> Any:
    sample = Sample(f"_contrib_interleaved_matmul_{name}", *inputs)
    sample.parameters["heads"] = 12
    return sample


def int8(*shape: int) -> Any:
    return drawn(lambda random: random.randint(-127, 128, shape), "int8")


def lstm(steps: int, batch: int, width: int, reach: float) -> Any:
    weights = uniform(4 * width * (2 * width + 2), low=-reach, high=reach)
    inputs = [uniform(steps, batch, width), weights, *[uniform(1, batch, width)] * 2]
    return Sample("RNN", *inputs, mode="lstm", state_size=width, num_layers=1)


LAYERS = [
    Sample("Convolution", IMAGES, uniform(64, 64, 3, 3), **LAYER),
    Sample("Convolution_v1", IMAGES, uniform(64, 64, 3, 3), **LAYER),
    Sample("Deconvolution", uniform(8, 64, 28, 28), uniform(64, 64, 3, 3), stride=(2, 2), **LAYER),
    Sample(
        "FullyConnected", uniform(128, 1024), uniform(1000, 1024), uniform(1000), num_hidden=1000
    ),
    Sample("Pooling", IMAGES, pool_type="max", stride=(2, 2), **WINDOW),
    Sample("Pooling_v1", IMAGES, pool_type="avg", stride=(2, 2), **WINDOW),
    Sample("BatchNorm", IMAGES, *STATISTICS, fix_gamma=False),
    Sample("GroupNorm", IMAGES, uniform(32), uniform(32), num_groups=32),
    Sample("InstanceNorm", IMAGES, uniform(64), uniform(64)),
    Sample("LayerNorm", uniform(8, 128, 768), uniform(768), uniform(768)),
    Sample("LRN", IMAGES, nsize=5),
    Sample("UpSampling", uniform(8, 64, 28, 28), scale=2, sample_type="nearest", num_args=1),
    Sample("_contrib_AdaptiveAvgPooling2D", IMAGES, output_size=(6, 6)),
    Sample("_contrib_BilinearResize2D", uniform(8, 64, 28, 28), height=60, width=60),
    Sample("im2col", uniform(8, 16, 56, 56), **WINDOW),
    Sample("col2im", uniform(8, 144, 56 * 56), output_size=(56, 56), **WINDOW),
    Sample("Embedding", below(20000, 32, 64), uniform(20000, 256), input_dim=20000, output_dim=256),
    *(Sample(name, CLASSES) for name in ("softmax", "log_softmax", "softmin")),
    *(Sample(name, CLASSES, LABELS) for name in ("SoftmaxOutput", "SVMOutput", "pick")),
    Sample("softmax_cross_entropy", CLASSES, LABELS),
    Sample("CTCLoss", uniform(100, 32, 60), drawn(lambda random: random.randint(1, 60, (32, 20)))),
    *(
        Sample(f"Sequence{name}", uniform(100, 32, 256), LENGTHS, use_sequence_length=True)
        for name in ("Mask", "Last", "Reverse")
    ),
    lstm(35, 32, 256, reach=0.05),
    attention("selfatt_qk", QKV),
    attention("selfatt_valatt", QKV, WEIGHTS),
    attention("encdec_qk", uniform(128, 8, 768), KV),
    attention("encdec_valatt", KV, WEIGHTS),
    Sample(
        "_contrib_quantized_conv",
        below(256, 8, 64, 56, 56, dtype="uint8"),
        int8(64, 64, 3, 3),
        *RANGE * 2,
        **LAYER,
    ),
    Sample("_contrib_quantized_pooling", int8(8, 64, 56, 56), *RANGE, training=False, **WINDOW),
    Sample(
        "_contrib_quantized_fully_connected",
        int8(128, 1024),
        int8(1000, 1024),
        *RANGE * 2,
        num_hidden=1000,
        no_bias=True,
    ),
    Sample(
        "_contrib_quantized_embedding",
        below(20000, 32, 64),
        int8(20000, 256),
        *RANGE,
        input_dim=20000,
        output_dim=256,
    ),
]

VISION = [
    Sample("ROIPooling", FEATURES, REGIONS, **POOLED),
    Sample("_contrib_ROIAlign", FEATURES, REGIONS, sample_ratio=2, **POOLED),
    Sample(
        "_contrib_PSROIPooling",
        uniform(2, 21 * 49, 38, 50),
        REGIONS,
        output_dim=21,
        pooled_size=7,
        spatial_scale=1 / 16,
    ),
    Sample(
        "_contrib_DeformablePSROIPooling",
        uniform(2, 21 * 49, 38, 50),
        REGIONS,
        uniform(128, 2, 7, 7),
        output_dim=21,
        group_size=7,
        pooled_size=7,
        sample_per_part=4,
        trans_std=0.1,
        spatial_scale=1 / 16,
    ),
    Sample("_contrib_RROIAlign", FEATURES, constant(TURNED), sampling_ratio=2, **POOLED),
    *(
        Sample(f"_image_random_{name}", PHOTO, min_factor=0.5, max_factor=1.5, **FORWARD)
        for name in ("brightness", "contrast", "saturation", "hue")
    ),
    Sample("_image_random_color_jitter", PHOTO, **JITTER, **FORWARD),
    Sample("_image_random_lighting", PHOTO, **FORWARD),
    Sample("_image_adjust_lighting", PHOTO, alpha=(0.1, -0.2, 0.3), **FORWARD),
    *(
        Sample(f"_image_{random}flip_{way}", PHOTO, **FORWARD)
        for random in ("", "random_")
        for way in ("left_right", "top_bottom")
    ),
    Sample("_image_to_tensor", PHOTO, **FORWARD),
    Sample("BilinearSampler", uniform(8, 16, 64, 64), uniform(8, 2, 64, 64, low=-1, high=1)),
    Sample("GridGenerator", uniform(32, 6), transform_type="affine", target_shape=(128, 128)),
    Sample(
        "SpatialTransformer",
        uniform(32, 3, 64, 64),
        uniform(32, 6, low=-1, high=1),
        transform_type="affine",
        sampler_type="bilinear",
        target_shape=(64, 64),
    ),
    Sample("Correlation", *[uniform(2, 64, 24, 32)] * 2, max_displacement=4, pad_size=4),
    Sample(
        "_contrib_DeformableConvolution",
        uniform(2, 64, 28, 28),
        uniform(2, 18, 28, 28),
        uniform(64, 64, 3, 3),
        **LAYER,
    ),
    Sample(
        "_contrib_ModulatedDeformableConvolution",
        uniform(2, 64, 28, 28),
        uniform(2, 18, 28, 28),
        uniform(2, 9, 28, 28),
        uniform(64, 64, 3, 3),
        **LAYER,
    ),
    Sample("_contrib_box_iou", boxes(2000), boxes(100), **FORWARD),
    Sample(
        "_contrib_box_nms",
        boxes(2, 8732, before=(0, lambda random: random.rand(2, 8732, 1))),
        topk=400,
        id_index=0,
    ),
    Sample("_contrib_bipartite_matching", positive(8, 1000, 50), threshold=0.6, **FORWARD),
    Sample("_contrib_MultiBoxPrior", FEATURES, sizes=(0.1, 0.2), ratios=(1, 2, 0.5), **FORWARD),
    Sample(
        "_contrib_MultiBoxTarget",
        ANCHORS,
        boxes(8, 20, before=(1,)),
        uniform(8, 21, 8732),
        negative_mining_ratio=3,
        **FORWARD,
    ),
    Sample(
        "_contrib_MultiBoxDetection",
        uniform(2, 21, 8732, low=0, high=1),
        uniform(2, 4 * 8732),
        ANCHORS,
        nms_topk=400,
        **FORWARD,
    ),
    Sample("_contrib_Proposal", *SCORES, values([[600, 800, 1]]), **PROPOSED),
    Sample("_contrib_MultiProposal", *SCORES, values([[600, 800, 1]]), **PROPOSED),
    Sample("_cvimresize", PHOTO, w=341, h=256, **FORWARD),
    Sample("_cvcopyMakeBorder", PHOTO, top=8, bot=8, left=8, right=8, **FORWARD),
    Sample("_image_resize", PHOTO, size=(341, 256), **FORWARD),
    Sample("_image_crop", PHOTO, x=9, y=9, width=448, height=448, **FORWARD),
]

ARRAYS = [
    *(Sample(name, CLASSES, **FORWARD) for name in ("sort", "argsort")),
    Sample("topk", CLASSES, k=5, **FORWARD),
    Sample("take", uniform(20000, 256), below(20000, 2048)),
    Sample("_contrib_index_copy", CLASSES, below(512, 256), uniform(256, 1000)),
    Sample("one_hot", LABELS, depth=1000, **FORWARD),
    Sample("gather_nd", SQUARE, below(512, 2, 200_000)),
    Sample("scatter_nd", uniform(200_000), below(512, 2, 200_000), shape=(512, 512)),
    Sample("slice", IMAGES, begin=(0, 8, 4, 4), end=(8, 56, 52, 52)),
    Sample("slice_axis", IMAGES, axis=1, begin=0, end=32),
    Sample("slice_like", IMAGES, constant(uniform(8, 64, 48, 48))),
    Sample("_np_cumsum", CLASSES, axis=1, **NUMPY),
    Sample("Crop", IMAGES, num_args=1, h_w=(48, 48), center_crop=True),
    Sample("Reshape", IMAGES, shape=(0, -1)),
    Sample("_np_reshape", IMAGES, newshape=(-1, 56), **NUMPY),
    Sample("transpose", IMAGES, axes=(0, 2, 3, 1)),
    Sample("_shuffle", CLASSES, **FORWARD),
    Sample("_arange", start=0, stop=500_000),
    Sample("_npi_arange", start=0, stop=500_000, **NUMPY),
    Sample("_npi_indices", dimensions=(500, 501), **NUMPY),
    Sample("_npi_identity", shape=(700, 700), **NUMPY),
    Sample(
        "_npi_einsum",
        uniform(8, 128, 64),
        uniform(8, 96, 64),
        subscripts="bik,bjk->bij",
        num_args=2,
        **NUMPY,
    ),
    Sample("_npi_unique", below(5000, 500_000), dynamic=True, **FORWARD, **NUMPY),
]

MATRICES = [
    *(Sample(f"_linalg_{name}", DEFINITE) for name in ("potrf", "potri", "inverse", "gelqf")),
    *(Sample(f"_linalg_{name}", DEFINITE) for name in ("det", "slogdet", "syevd")),
    *(Sample(f"_linalg_{name}", DEFINITE, uniform(4, 192, 256)) for name in ("trsm", "trmm")),
    *(Sample(f"_npi_{name}", DEFINITE, **NUMPY) for name in ("cholesky", "svd")),
    *(
        Sample(f"_npi_{name}", DEFINITE, **FORWARD, **NUMPY)
        for name in ("eig", "eigh", "eigvals", "eigvalsh", "pinv_scalar_rcond")
    ),
    Sample("_linalg_maketrian", uniform(64, 128 * 129 // 2)),
    Sample("_npi_tensorinv", REGULAR, ind=1, **NUMPY),
    Sample("_npi_tensorsolve", REGULAR, uniform(400), **NUMPY),
    Sample("_npi_solve", DEFINITE, uniform(4, 192, 256), **NUMPY),
]

REALISTIC = LAYERS + VISION + ARRAYS + MATRICES
