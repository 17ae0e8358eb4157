"""Boxes: anchors, overlaps, coding, matching and suppression."""

import numpy as np

from support.sample import SINGLE, Input, Sample, constant, positive, tied, uniform, values


def draw_boxes(generator, shape):
    corner = generator.uniform(0.05, 0.6, (*shape, 2))
    return np.concatenate([corner, corner + generator.uniform(0.1, 0.4, corner.shape)], -1)


def boxes(*shape):
    return Input(f"boxes{np.prod(shape)}", lambda generator, _: draw_boxes(generator, shape))


def detections(*shape):
    """Rows of a class, a score that often ties, a box, and one more field."""

    def draw(generator, _):
        classes, scores = (generator.randint(-1, end, (*shape, 1)) for end in (3, 32))
        return np.concatenate([classes, scores / 32, draw_boxes(generator, shape), scores], -1)

    return Input(f"detections{np.prod(shape)}", draw)


def draw_labels(generator, _):
    """Three images, with 5, 2 and 0 objects."""
    labels = np.concatenate([generator.randint(0, 3, (3, 5, 1)), draw_boxes(generator, (3, 5))], -1)
    labels[1, 2:] = labels[2] = -1
    return labels


def targets(**parameters):
    inputs = constant(boxes(1, 90)), constant(Input("labels", draw_labels)), uniform(3, 4, 90)
    return Sample("_contrib_MultiBoxTarget", *inputs, dtypes=SINGLE, **parameters)


def detector(**parameters):
    inputs = uniform(2, 4, 300, low=0, high=1), uniform(2, 1200), boxes(1, 300)
    return Sample("_contrib_MultiBoxDetection", *inputs, dtypes=SINGLE, **parameters)


def proposals(name, sizes, **parameters):
    scores, deltas = (
        uniform(len(sizes), 12, 7, 9, low=0, high=1),
        uniform(len(sizes), 24, 7, 9, low=-0.5, high=0.5),
    )
    anchors = {"scales": (2, 5), "ratios": (0.5, 1, 2), "feature_stride": 8}
    return Sample(name, scores, deltas, values(sizes), dtypes=SINGLE, **anchors, **parameters)


SAMPLES = [
    Sample("_contrib_box_iou", boxes(2, 3), boxes(5)),
    Sample("_contrib_box_iou", uniform(6, 4), uniform(2, 5, 4)),
    Sample("_contrib_box_iou", boxes(4), boxes(5), format="center"),
    Sample(
        "_contrib_box_encode",
        *(values([[1, 0, 1], [-1, 1, 1]]), values([[1, -1, 0], [0, 1, 0]])),
        *(boxes(2, 3), boxes(2, 2), uniform(4), positive(4)),
    ),
    Sample("_contrib_box_decode", uniform(2, 5, 4), boxes(1, 5)),
    Sample(
        "_contrib_box_decode",
        *(uniform(2, 5, 4), boxes(1, 5)),
        **dict(std0=0.1, std1=0.2, std2=0.3, std3=0.4, clip=0.25, format="corner"),
    ),
    Sample("_contrib_box_nms", detections(2, 2, 30)),
    Sample("_contrib_box_nms", detections(2, 700), id_index=0, overlap_thresh=0.6),
    Sample(
        "_contrib_box_nms", detections(40), id_index=0, background_id=1, topk=9, force_suppress=True
    ),
    Sample(
        "_contrib_box_nms", detections(2, 9), score_index=6, valid_thresh=12, out_format="center"
    ),
    Sample("_contrib_box_nms", detections(2, 9), in_format="center"),
    Sample("_contrib_box_nms", detections(2, 9), valid_thresh=1),
    Sample("_contrib_box_nms", detections(2, 9), topk=0),
    Sample("_contrib_bipartite_matching", uniform(2, 3, 7, 4), threshold=0.5),
    Sample("_contrib_bipartite_matching", tied(2, 20, 30), threshold=2, is_ascend=True),
    Sample("_contrib_bipartite_matching", tied(2, 30, 20), threshold=-1),
    Sample("_contrib_bipartite_matching", uniform(6, 6), threshold=-1, topk=2),
    Sample("_contrib_MultiBoxPrior", uniform(2, 3, 4, 5), dtypes=SINGLE),
    Sample(
        "_contrib_MultiBoxPrior",
        uniform(1, 1, 3, 5),
        dtypes=SINGLE,
        **dict(
            sizes=(0.2, 0.6), ratios=(1.5, 2, 0.5), clip=True, steps=(0.3, 0.2), offsets=(0, 0.7)
        ),
    ),
    targets(),
    targets(overlap_threshold=0, variances=(1, 2, 3, 4)),
    targets(
        overlap_threshold=0.4,
        negative_mining_ratio=1.5,
        negative_mining_thresh=0.3,
        ignore_label=-2,
    ),
    detector(),
    detector(threshold=0.8, nms_topk=40, force_suppress=True, clip=False),
    detector(threshold=0.8, nms_threshold=0, variances=(0.2, 0.1, 0.3, 0.4)),
    proposals("_contrib_Proposal", [[56, 72, 1]], rpn_post_nms_top_n=20),
    proposals(
        "_contrib_Proposal", [[50, 60, 0.5]], rpn_pre_nms_top_n=30, output_score=True, iou_loss=True
    ),
    proposals(
        "_contrib_MultiProposal",
        [[56, 72, 1.5], [41, 60, 1]],
        threshold=0.4,
        rpn_post_nms_top_n=70,
        output_score=True,
    ),
]
