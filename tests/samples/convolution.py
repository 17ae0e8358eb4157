"""Convolution and its transpose."""

import numpy as np

from support.sample import Sample, uniform


def layer(name, shape, weight, filters, bias, parameters):
    inputs = [uniform(*shape), uniform(*weight)] + [uniform(filters)] * bias
    return Sample(name, *inputs, num_filter=filters, no_bias=not bias, **parameters)


def convolution(shape, filters, kernel, bias=True, **parameters):
    weight = (filters, shape[1] // parameters.get("num_group", 1), *kernel)
    return layer("Convolution", shape, weight, filters, bias, {"kernel": kernel, **parameters})


def deconvolution(shape, filters, kernel, bias=True, **parameters):
    weight = (shape[1], filters // parameters.get("num_group", 1), *kernel)
    return layer("Deconvolution", shape, weight, filters, bias, {"kernel": kernel, **parameters})


def dilated_deconvolution(shape, filters, kernel, stride, dilate, **parameters):
    """The original's gradients ignore the dilation, and with a stride its result is wrong too."""

    def reached(tap):
        spans = zip(tap, dilate, shape[2:], stride)
        return ..., *(slice(at * gap, at * gap + n * step, step) for at, gap, n, step in spans)

    def result(data, weight):
        spans = zip(shape[2:], stride, kernel, dilate)
        space = [(n - 1) * step + (taps - 1) * gap + 1 for n, step, taps, gap in spans]
        total = np.zeros((shape[0], filters, *space))
        for tap in np.ndindex(kernel):
            total[reached(tap)] += np.einsum(
                "nc...,cf->nf...", data, weight[(..., *tap)], dtype="f8"
            )
        return [total.astype(data.dtype)]

    def gradients(head, data, weight):
        head, data, weight = (array.astype("float64") for array in (head, data, weight))
        of_data, of_weight = np.zeros_like(data), np.zeros_like(weight)
        for tap in np.ndindex(kernel):
            window = head[reached(tap)]
            of_data += np.einsum("nf...,cf->nc...", window, weight[(..., *tap)])
            summed = [0, *range(2, data.ndim)]
            of_weight[(..., *tap)] = np.tensordot(data, window, (summed, summed))
        return of_data, of_weight

    parameters.update(stride=stride, dilate=dilate, reference=result, reference_gradient=gradients)
    return deconvolution(shape, filters, kernel, bias=False, **parameters)


CHANNELS = [(1, 1), (1, 17), (3, 70), (17, 3), (16, 16), (64, 64), (70, 130), (130, 17)]

SAMPLES = [
    convolution((2, 3, 11), 4, (3,)),
    convolution((2, 17, 20), 5, (4,), stride=(3,), pad=(2,), dilate=(2,), bias=False),
    convolution((1, 6, 9), 6, (3,), pad=(1,), num_group=6, layout="NCW"),
    *(convolution((2, inner, 7, 9), outer, (3, 3), pad=(1, 1)) for inner, outer in CHANNELS),
    *(convolution((2, inner, 5, 7), outer, (1, 1), bias=False) for inner, outer in CHANNELS),
    convolution((1, 64, 28, 28), 64, (3, 3), pad=(1, 1), bias=False),
    convolution((3, 32, 15, 18), 48, (3, 3)),
    convolution((2, 70, 9, 8), 17, (3, 3), stride=(2, 2), pad=(1, 1)),
    convolution((2, 17, 9, 8), 70, (1, 1), stride=(2, 2)),
    convolution((1, 3, 4, 4), 5, (1, 1), pad=(1, 2)),
    convolution((2, 3, 23, 21), 64, (7, 7), stride=(2, 2), pad=(3, 3), bias=False),
    convolution((2, 5, 10, 11), 7, (3, 2), stride=(2, 3), pad=(0, 1), dilate=(2, 1)),
    convolution((1, 17, 12, 12), 17, (3, 3), pad=(2, 2), dilate=(2, 2)),
    convolution((1, 4, 6, 70), 3, (1, 7), pad=(0, 3), layout="NCHW"),
    convolution((3, 17, 5, 5), 3, (5, 5)),
    convolution((2, 6, 12, 15), 4, (11, 7), stride=(2, 1), pad=(1, 1), dilate=(1, 2), num_group=2),
    convolution((2, 3, 1, 1), 4, (3, 3), pad=(1, 1)),
    convolution((1, 2, 3, 3), 3, (2, 2), pad=(3, 3)),
    convolution((1, 3, 11, 11), 4, (2, 2), stride=(4, 4), cudnn_off=True),
    convolution((2, 6, 7, 7), 4, (3, 3), num_group=2),
    convolution((2, 34, 7, 6), 70, (3, 3), pad=(1, 1), stride=(2, 1), num_group=2),
    convolution((1, 64, 5, 5), 32, (1, 1), num_group=4, cudnn_tune="off", workspace=64),
    *(
        convolution(
            (2, channels, 9, 10), channels, (3, 3), pad=(1, 1), stride=stride, num_group=channels
        )
        for channels in (3, 17, 32, 130)
        for stride in [(1, 1), (2, 2)]
    ),
    convolution((1, 17, 11, 9), 17, (5, 5), pad=(4, 4), dilate=(2, 2), num_group=17, bias=False),
    convolution((2, 3, 6, 6), 6, (3, 3), num_group=3),
    convolution((2, 3, 4, 5, 6), 4, (3, 3, 3), pad=(1, 1, 1)),
    convolution(
        (1, 4, 7, 6, 8),
        6,
        (2, 3, 2),
        stride=(2, 1, 3),
        pad=(0, 1, 1),
        dilate=(2, 1, 2),
        num_group=2,
    ),
    convolution((1, 17, 3, 3, 3), 3, (1, 1, 1), bias=False),
    deconvolution((2, 3, 7), 4, (3,)),
    deconvolution((1, 4, 6), 2, (4,), stride=(3,), pad=(1,), adj=(2,), bias=False),
    dilated_deconvolution((2, 4, 6), 2, (4,), stride=(3,), dilate=(2,)),
    *(
        deconvolution((2, inner, 4, 5), outer, (3, 3), pad=(1, 1))
        for inner, outer in [(1, 3), (17, 17), (70, 3)]
    ),
    deconvolution((2, 17, 5, 4), 70, (4, 4), stride=(2, 2), pad=(1, 1), bias=False),
    deconvolution((1, 3, 4, 5), 2, (3, 2), stride=(2, 3), adj=(1, 2)),
    dilated_deconvolution((2, 3, 4, 5), 2, (3, 2), stride=(2, 3), dilate=(2, 1)),
    deconvolution((1, 3, 4, 4), 2, (1, 1), stride=(2, 2)),
    deconvolution((2, 6, 4, 4), 4, (3, 3), stride=(2, 2), num_group=2),
    deconvolution((1, 17, 4, 4), 17, (4, 4), stride=(2, 2), pad=(1, 1), num_group=17),
    deconvolution((1, 2, 4, 4), 3, (3, 3), stride=(2, 2), target_shape=(8, 7)),
]
