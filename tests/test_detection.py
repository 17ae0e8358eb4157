"""Detection at real sizes, where it departs from the original, and on bad input."""

import numpy as np
import pytest

from samples import detection, events, warping
from samples.detection import draw_boxes
from support import harness, registry
from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd

pytestmark = pytest.mark.usefixtures("device")
contrib = nd.contrib


FLOAT32_ONLY = [
    case
    for case in harness.CASES
    if case.sample in detection.SAMPLES + events.SAMPLES + warping.SAMPLES
    and case.dtype == "float32"
    and "float64" not in case.sample.dtypes
]


@pytest.mark.parametrize("dtype", ["float16", "float64"])
@pytest.mark.parametrize("case", FLOAT32_ONLY, ids=str)
def test_dtypes_that_the_original_lacks(case, dtype, device):
    other = case._replace(dtype=dtype)
    inputs = [ours.astype(single.dtype) for ours, single in zip(other.inputs(), case.inputs())]
    want = harness.run(case, inputs=inputs).outputs
    for got, single in zip(harness.run(other, device=device.device_type).outputs, want):
        assert got.dtype == dtype
        assert_close(got, single, tolerance=harness.tolerance(case, dtype))


def overlaps(box, others):
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    both = np.prod(np.maximum(sides, 0), 1)
    return both / (np.prod(box[2:] - box[:2]) + np.prod(others[:, 2:] - others[:, :2], 1) - both)


@pytest.mark.parametrize(("count", "classes", "topk"), [(12000, 1, -1), (8732 * 20, 20, 400)])
def test_suppression_at_real_sizes(count, classes, topk):
    generator = np.random.RandomState(0)
    labels = [generator.randint(0, classes, count), generator.permutation(count) + 1]
    # Whole pixels leave no rounding in the areas.
    rows = np.column_stack([*labels, np.round(600 * draw_boxes(generator, (count,)))])
    left, kept = rows[np.argsort(-rows[:, 1])][: topk if topk > 0 else count], []
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        left = left[(left[:, 0] != best[0]) | (overlaps(best[2:], left[:, 2:]) <= 0.75)]
    got = contrib.box_nms(nd.array(rows), overlap_thresh=0.75, id_index=0, topk=topk)
    assert_equal(got, np.concatenate([kept, np.full((count - len(kept), 6), -1)]))


def test_matching_at_real_sizes():
    scores = np.random.RandomState(0).randint(0, 500, (8732, 56)).astype("float32")
    rows, columns = contrib.bipartite_matching(nd.array(scores), threshold=0)
    want = np.full(8732, -1)
    for _ in range(56):
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        want[row], scores[row], scores[:, column] = column, -1, -1
    assert_equal(rows, want)
    assert_equal(want[columns.asnumpy().astype(int)], np.arange(56))


@pytest.mark.parametrize("ratio", [2, -1])
def test_align_at_real_sizes(ratio):
    """On a ramp, a bin's average is the value at its centre. Copies of the taps would be 1.6 GB."""
    rois = 37 * draw_boxes(np.random.RandomState(0), (512,))
    images = nd.arange(50).broadcast_to((1, 1024, 38, 50))
    images.attach_grad()
    with mx.autograd.record():
        bins = contrib.ROIAlign(images, nd.array(np.insert(rois, 0, 0, 1)), (7, 7), 1, ratio)
    bins.backward()
    centres = rois[:, :1] + (rois[:, 2:3] - rois[:, :1]) * (np.arange(7) + 0.5) / 7
    assert_close(bins[:, 1023, 3], centres)
    assert_close(images.grad.sum(axis=(0, 2, 3)), np.full(1024, 512 * 49))


@pytest.mark.parametrize("ratio", [2, -1])
def test_a_negative_image_gives_zeros(ratio):
    """Feature pyramids mark the regions of other levels that way."""
    images, rois = nd.ones((2, 3, 4, 4)), nd.array([[1, 0, 0, 3, 3], [-1, 0, 0, 3, 3]])
    images.attach_grad()
    with mx.autograd.record():
        bins = contrib.ROIAlign(images, rois, (2, 2), 1, ratio)
    bins.backward()
    assert_close(bins.mean(axis=(1, 2, 3)), [1, 0])
    assert_close(images.grad.sum(axis=(1, 2, 3)), [0, 12])


def test_suppression_converts_boxes_that_start_left_of_zero():
    got = contrib.box_nms(nd.array([[0, 1, -2, 0, 4, 2]]), out_format="center")
    assert_equal(got, [[0, 1, 1, 1, 6, 2]])


def test_an_overlap_at_the_threshold_suppresses_only_detections():
    boxes = [[0, 0, 1, 1], [0, 0, 1, 0.5]]
    assert_equal(contrib.box_nms(nd.array([[0, 1, *box] for box in boxes]))[:, 0], [0, 0])
    inputs = nd.array([[[0, 0], [1, 1]]]), nd.zeros((1, 8)), nd.array([boxes])
    assert_equal(contrib.MultiBoxDetection(*inputs)[0, :, 0], [0, -1])


@pytest.mark.parametrize(
    ("least", "want"), [(0, [3, -1, 0, -1]), (2, [3, 0, 0, -1]), (9, [3, 0, 0, 0])]
)
def test_the_least_number_of_background_anchors(least, want):
    anchors = nd.array([[[at, 0, at + 1, 1] for at in range(4)]])
    inputs = anchors, nd.array([[[2, 0, 0, 1, 1]]]), nd.array([[[0, 2, 1, 3], [0, 0, 0, 0]]])
    got = contrib.MultiBoxTarget(*inputs, negative_mining_ratio=1, minimum_negative_samples=least)
    assert_equal(got[2], [want])


def test_a_grid_of_one_row_is_finite():
    grid = nd.GridGenerator(nd.array([[1, 0, 0, 0, 1, 0]]), "affine", (1, 3))
    assert_equal(grid, [[[[-1, 0, 1]], [[-1, -1, -1]]]])


IMAGE, ROI = (1, 4, 5, 5), [[0, 0, 0, 3, 3]]
BINS = {"pooled_size": (2, 2), "spatial_scale": 1}
GRID = {"pooled_size": 2, "spatial_scale": 1, "output_dim": 1, "group_size": 2}
LAYER = {"kernel": (3, 3), "num_filter": 2, "no_bias": True}
HAWKES = [(1, 2), (2,), (2,), (1, 2), (1, 2)]

# The operator, its inputs as shapes or values, its parameters, and a pattern for the cause.
MISTAKES = [
    ("BilinearSampler", [IMAGE, (1, 3, 5, 5)], {}, "grid"),
    ("GridGenerator", [(1, 6)], {"transform_type": "affine"}, "target_shape"),
    ("Correlation", [IMAGE, IMAGE], {"kernel_size": 2}, "odd"),
    ("Correlation", [IMAGE, IMAGE], {"max_displacement": 3}, "do not fit"),
    ("Correlation", [IMAGE, IMAGE], {"stride2": 0}, "stride2"),
    ("Correlation", [IMAGE, IMAGE], {"pad_size": 2**31}, "too large"),
    ("ROIPooling", [IMAGE, (1, 4)], BINS, "rois"),
    ("ROIPooling", [IMAGE, ROI], {**BINS, "pooled_size": (0, 2)}, "pooled_size"),
    ("_contrib_ROIAlign", [IMAGE, [[1, 0, 0, 3, 3]]], BINS, "rois"),
    ("_contrib_ROIAlign", [IMAGE, [[1, 0, 0, 3, 3]]], {**BINS, "sample_ratio": 2}, "rois"),
    ("_contrib_ROIAlign", [IMAGE, [[0, 0, 0, 1e30, 1e30]]], BINS, "rois"),
    ("_contrib_ROIAlign", [IMAGE, ROI], {**BINS, "sample_ratio": 2**31 - 1}, "too large"),
    ("_contrib_PSROIPooling", [IMAGE, ROI], {**GRID, "output_dim": 2}, "8 channels"),
    ("_contrib_DeformablePSROIPooling", [IMAGE, ROI, (1, 1, 2, 2)], GRID, "trans"),
    ("_contrib_DeformableConvolution", [IMAGE, (1, 9, 3, 3), (2, 4, 3, 3)], LAYER, "offset"),
    ("_contrib_box_nms", [(3, 5)], {}, "coord_start"),
    ("_contrib_box_nms", [(3, 6)], {"id_index": 1}, "id_index"),
    ("_contrib_box_iou", [(3, 4), (3, 5)], {}, "rhs"),
    ("_contrib_box_decode", [(1, 3, 4), (1, 2, 4)], {}, "anchors"),
    ("_contrib_box_encode", [[[1]], [[2]], (1, 1, 4), (1, 2, 4), (4,), (4,)], {}, "matches"),
    ("_contrib_bipartite_matching", [(3,)], {"threshold": 0}, "2 dimensions"),
    ("_contrib_MultiBoxPrior", [IMAGE], {"sizes": ()}, "sizes"),
    ("_contrib_MultiBoxTarget", [(1, 3, 4), (1, 2, 4), (1, 2, 3)], {}, "label"),
    ("_contrib_MultiBoxDetection", [(1, 2, 3), (1, 8), (1, 3, 4)], {}, "loc_pred"),
    ("_contrib_Proposal", [(2, 24, 3, 3), (2, 48, 3, 3), (2, 3)], {}, "cls_prob"),
    ("_contrib_count_sketch", [(1, 2), [[0, 3]], (1, 2)], {"out_dim": 3}, "'h'"),
    ("_contrib_hawkesll", [*HAWKES, np.int32([[0, 2]]), [2], [9]], {}, "marks"),
    ("_contrib_hawkesll", [*HAWKES, np.int32([[0, 1]]), [3], [9]], {}, "valid_length"),
    ("_contrib_interleaved_matmul_selfatt_qk", [(2, 1, 9)], {"heads": 2}, "2 heads"),
]


@pytest.mark.parametrize(("name", "inputs", "parameters", "cause"), MISTAKES)
def test_mistake(name, inputs, parameters, cause):
    arrays = [
        nd.ones(x) if isinstance(x, tuple) else nd.array(x, dtype=getattr(x, "dtype", None))
        for x in inputs
    ]
    with pytest.raises(MXNetError, match=f"{name}.*{cause}"):
        registry.invoke(name, arrays, parameters)[0].wait_to_read()
