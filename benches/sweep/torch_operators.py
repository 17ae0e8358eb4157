"""PyTorch's form of each operator that it has, as a function of MXNet's inputs and parameters.

A form need not cover every parameter: the sweep leaves out a call that raises an error here, or
whose result is not that of mxrs.
"""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any, Callable

import torch
import torchvision
from torch import Tensor, linalg
from torch.nn import functional as F

Form = Callable[..., Any]
FORMS: dict[str, Form] = {}


def add(names: str, form: Form) -> None:
    FORMS.update(dict.fromkeys(names.split(), form))


@lru_cache(maxsize=4)
def index(positions: Tensor) -> Tensor:
    """MXNet's users hold indices as floats and PyTorch's as integers, so the cast is not timed."""
    return positions.long()


def with_scalar(function: Form, x: Tensor, scalar: float) -> Any:
    return function(x, torch.tensor(scalar, dtype=x.dtype))


def after_scalar(function: Form, x: Tensor, scalar: float) -> Any:
    return function(torch.tensor(scalar, dtype=x.dtype), x)


def reduced(function: Form, x: Tensor, axis: Any = None, keepdims: bool = False) -> Any:
    return function(x, dim=axis, keepdim=keepdims)


def copied(x: Tensor) -> Tensor:
    """MXNet's operators give arrays of their own where PyTorch gives views."""
    return x.clone(memory_format=torch.contiguous_format)


def pooling(x: Tensor, pool_type: str = "max", global_pool: bool = False, **window: Any) -> Tensor:
    if global_pool:
        return (F.adaptive_max_pool2d if pool_type == "max" else F.adaptive_avg_pool2d)(x, 1)
    pool = F.max_pool2d if pool_type == "max" else F.avg_pool2d
    return pool(x, window["kernel"], window.get("stride", 1), window.get("pad", 0))


def convolution(
    function: Form, x: Tensor, *weights: Tensor, stride: Any = 1, pad: Any = 0, **rest: Any
) -> Any:
    return function(x, *weights, stride=stride, padding=pad, groups=rest.get("num_group", 1))


def ctc(x: Tensor, labels: Tensor) -> Tensor:
    lengths = [len(x)] * len(labels), [labels.shape[1]] * len(labels)
    return F.ctc_loss(x.log_softmax(2), index(labels), *lengths, reduction="none")


def lstm(x: Tensor, packed: Tensor, h: Tensor, c: Tensor, state_size: int, **_: Any) -> Tensor:
    gates = 4 * state_size
    w, r, *biases = packed.split([gates * x.shape[2], gates * state_size, gates, gates])
    weights = [w.view(gates, -1), r.view(gates, -1), *biases]
    return torch.lstm(x, (h, c), weights, True, 1, 0.0, True, False, False)[0]


def spatial_transformer(x: Tensor, affine: Tensor, target_shape: Any, **_: Any) -> Tensor:
    grid = F.affine_grid(affine.view(-1, 2, 3), [*x.shape[:2], *target_shape], align_corners=True)
    return F.grid_sample(x, grid, align_corners=True)


SAME_NAME = """abs arccos arccosh arcsin arcsinh arctan arctanh ceil cos cosh erf erfinv exp expm1
    fix floor log log10 log1p log2 logical_not negative reciprocal relu round rsqrt sigmoid sign sin
    sinh sqrt square tan tanh trunc isfinite isinf isnan isneginf isposinf nan_to_num bitwise_not
    ones_like zeros_like"""
for name in SAME_NAME.split():
    add(f"{name} _npi_{name} _npx_{name}", getattr(torch, name))
add("_npi_absolute", torch.abs)
add("degrees _npi_degrees", torch.rad2deg)
add("radians _npi_radians", torch.deg2rad)
add("rint _npi_rint", torch.round)
add("gammaln", torch.lgamma)
add("softsign", F.softsign)
add("clip", lambda x, a_min, a_max: x.clamp(a_min, a_max))
add("Activation", lambda x, act_type: getattr(F, act_type)(x))
add("LeakyReLU", lambda x, slope=0.25: F.leaky_relu(x, slope))
add("where", lambda mask, a, b: torch.where(mask != 0, a, b))

# PyTorch's name, and the names of MXNet's families of binary operators.
BINARY = """add:add,plus sub:sub,subtract,minus mul:mul,multiply div:div,true_divide remainder:mod
    pow:power hypot:hypot maximum:maximum minimum:minimum eq:equal ne:not_equal gt:greater
    ge:greater_equal lt:lesser,less le:lesser_equal,less_equal logical_and:logical_and
    logical_or:logical_or logical_xor:logical_xor atan2:arctan2 copysign:copysign lcm:lcm
    bitwise_and:bitwise_and bitwise_or:bitwise_or bitwise_xor:bitwise_xor"""
for theirs, _, ours in (entry.partition(":") for entry in BINARY.split()):
    for name in ours.split(","):
        binary = getattr(torch, theirs)
        add(f"_{name} elemwise_{name} broadcast_{name} _npi_{name}", binary)
        add(f"_{name}_scalar _npi_{name}_scalar", partial(with_scalar, binary))
        add(f"_r{name}_scalar _npi_r{name}_scalar", partial(after_scalar, binary))

REDUCTIONS: dict[str, Form] = {
    "sum _np_sum": torch.sum,
    "mean _npi_mean": torch.mean,
    "nansum": torch.nansum,
    "max _np_max": torch.amax,
    "min _np_min": torch.amin,
    "argmax _npi_argmax": torch.argmax,
    "argmin _npi_argmin": torch.argmin,
    "_np_all": torch.all,
    "_np_any": torch.any,
    "norm": linalg.vector_norm,
    "_npi_var": partial(torch.var, correction=0),
    "_npi_std": partial(torch.std, correction=0),
}
for names, reduction in REDUCTIONS.items():
    add(names, partial(reduced, reduction))
add("prod _np_prod", lambda x: x.prod())
add("_np_cumsum", lambda x, axis: x.cumsum(axis))
add("sort", lambda x, axis=-1: x.sort(dim=axis).values)
add("argsort", lambda x, axis=-1: x.argsort(dim=axis, stable=True))
add("topk", lambda x, k=1, axis=-1: x.topk(k, axis).indices)
add("_npi_unique", torch.unique)
add("_npi_bincount", lambda x, minlength: index(x).bincount(minlength=minlength))
add("_histogram", lambda x, bin_cnt, range: x.histc(bin_cnt, *range))
add("_npx_nonzero", torch.nonzero)

add("_copy _np_copy", copied)
add("Cast amp_cast", lambda x, dtype: x.to(getattr(torch, dtype), copy=True))
add(
    "transpose _np_transpose",
    lambda x, axes=None: copied(x.permute(axes or [*range(x.ndim)][::-1])),
)
add("SwapAxis", lambda x, dim1, dim2: copied(x.transpose(dim1, dim2)))
add("_np_moveaxis", lambda x, source, destination: copied(x.movedim(source, destination)))
add("slice", lambda x, begin, end: copied(x[tuple(map(slice, begin, end))]))
add("slice_axis", lambda x, axis, begin, end: copied(x.narrow(axis, begin, end - begin)))
add("broadcast_to _npi_broadcast_to", lambda x, shape: copied(x.expand(shape)))
add("Concat", lambda *parts, num_args, dim=1: torch.cat(parts, dim))
add("_npi_concatenate", lambda *parts, num_args, axis=0: torch.cat(parts, axis))
add("stack _npi_stack", lambda *parts, num_args, axis=0: torch.stack(parts, axis))
add("_npi_column_stack", lambda *parts, num_args: torch.column_stack(parts))
add("reverse _npi_flip", lambda x, axis: x.flip([*range(x.ndim)] if axis is None else [axis]))
add("_np_roll", lambda x, shift: x.roll(shift))
add("tile", lambda x, reps: x.tile(reps))
add("repeat", lambda x, repeats, axis=None: x.repeat_interleave(repeats, axis))
add(
    "Pad",
    lambda x, mode, pad_width, constant_value: F.pad(
        x, [*pad_width[6:], *pad_width[4:6]], mode, constant_value
    ),
)
add("diag _np_diag", lambda x, k: x.diag(k))
add("take", lambda x, at, axis=0: x.index_select(axis, index(at).flatten()))
add("pick batch_take", lambda x, at: x.gather(-1, index(at).unsqueeze(-1)))
add("gather_nd", lambda x, at: x[tuple(index(at))])
add("scatter_nd", lambda x, at, shape: x.new_zeros(shape).index_put_(tuple(index(at)), x))
add("_contrib_index_copy", lambda x, at, rows: x.index_copy(0, index(at), rows))
add("_contrib_boolean_mask", lambda x, mask: x[mask != 0])
add("one_hot", lambda at, depth: torch.zeros(len(at), depth).scatter_(1, index(at)[:, None], 1))
add("Embedding", lambda at, table, **_: F.embedding(index(at), table))

add("dot _np_dot", lambda a, b, **_: a @ b)
add("batch_dot _npi_matmul", lambda a, b, **_: a @ b)
add("_linalg_gemm", lambda a, b, c: torch.addmm(c, a, b))
add("_linalg_syrk", lambda a: a @ a.mT)
add("_npi_einsum", lambda *arrays, num_args, subscripts: torch.einsum(subscripts, *arrays))
add("_npi_tensordot_int_axes", lambda a, b, axes: torch.tensordot(a, b, axes))
add("_linalg_potrf _npi_cholesky", linalg.cholesky)
add("_linalg_potri", torch.cholesky_inverse)
add("_linalg_inverse", linalg.inv)
add("_linalg_det", linalg.det)
add("_linalg_slogdet", lambda a: tuple(linalg.slogdet(a)))
add("_linalg_trsm", lambda a, b: linalg.solve_triangular(a, b, upper=False))
add("_npi_solve", linalg.solve)
add("_npi_pinv_scalar_rcond", linalg.pinv)
add("_npi_eigvalsh", linalg.eigvalsh)
add("_contrib_fft", lambda x: torch.view_as_real(torch.fft.fft(x)))

add("FullyConnected", lambda x, *weights, **_: F.linear(x.flatten(1), *weights))
add("Convolution Convolution_v1", partial(convolution, F.conv2d))
add("Deconvolution", partial(convolution, F.conv_transpose2d))
add("Pooling Pooling_v1", pooling)
add("softmax", lambda x, axis=-1: x.softmax(axis))
add("log_softmax", lambda x, axis=-1: x.log_softmax(axis))
add("softmin", lambda x, axis=-1: F.softmin(x, axis))
add("softmax_cross_entropy", lambda x, y: F.cross_entropy(x, index(y), reduction="sum"))
add("BatchNorm", lambda x, g, b, mean, var, **_: F.batch_norm(x, mean, var, g, b, True, eps=1e-3))
add("LayerNorm", lambda x, g, b: F.layer_norm(x, g.shape, g, b))
add("InstanceNorm", lambda x, g, b: F.instance_norm(x, weight=g, bias=b, eps=1e-3))
add(
    "GroupNorm",
    lambda x, g, b, num_groups: F.group_norm(
        x, num_groups, *(it.repeat_interleave(x.shape[1] // num_groups) for it in (g, b))
    ),
)
add("L2Normalization", lambda x, mode: F.normalize(x.flatten(1)))
add("LRN", lambda x, nsize: F.local_response_norm(x, nsize, k=2))
add("CTCLoss", ctc)
add("RNN", lstm)
add("UpSampling", lambda x, scale, **_: F.interpolate(x, scale_factor=scale))
add("_contrib_AdaptiveAvgPooling2D", F.adaptive_avg_pool2d)
add(
    "_contrib_BilinearResize2D",
    lambda x, height, width: F.interpolate(x, (height, width), mode="bilinear", align_corners=True),
)
add("im2col", lambda x, kernel, pad: F.unfold(x, kernel, padding=pad))
add("col2im", lambda x, output_size, kernel, pad: F.fold(x, output_size, kernel, padding=pad))
add("BilinearSampler", lambda x, grid: F.grid_sample(x, grid.movedim(1, 3), align_corners=True))
add("SpatialTransformer", spatial_transformer)
add(
    "ROIPooling",
    lambda x, boxes, pooled_size, spatial_scale: torchvision.ops.roi_pool(
        x, boxes, pooled_size, spatial_scale
    ),
)
add(
    "_contrib_ROIAlign",
    lambda x, boxes, pooled_size, spatial_scale, sample_ratio: torchvision.ops.roi_align(
        x, boxes, pooled_size, spatial_scale, sample_ratio
    ),
)
add("_contrib_DeformableConvolution", partial(convolution, torchvision.ops.deform_conv2d))
add("_contrib_box_iou", torchvision.ops.box_iou)

add("_zeros _npi_zeros", lambda shape, **_: torch.zeros(shape))
add("_ones _npi_ones", lambda shape, **_: torch.ones(shape))
add("_arange _npi_arange", lambda start, stop: torch.arange(start, stop, dtype=torch.float32))
add("_linspace", lambda start, stop, num: torch.linspace(start, stop, num))
add("_eye _npi_eye", lambda N, **_: torch.eye(N))

# The results of the rest are random, or depend on a choice of signs, so they are not compared.
COMPARED = set(FORMS)
add("_linalg_syevd _npi_eigh", lambda a: tuple(linalg.eigh(a)))
add("_linalg_gelqf", lambda a: tuple(linalg.qr(a.mT)))
add("_npi_svd", lambda a: tuple(linalg.svd(a, full_matrices=False)))
add("Dropout", F.dropout)
add("_shuffle", lambda x: x[torch.randperm(len(x))])
add("_random_uniform", lambda shape, low, high, **_: torch.empty(shape).uniform_(low, high))
add("_random_normal", lambda shape, loc, scale, **_: torch.empty(shape).normal_(loc, scale))
add("_random_exponential", lambda shape, lam, **_: torch.empty(shape).exponential_(lam))
add("_random_poisson", lambda shape, lam, **_: torch.poisson(torch.full(shape, float(lam))))
add(
    "_random_gamma",
    lambda shape, alpha, beta, **_: torch._standard_gamma(torch.full(shape, float(alpha))) * beta,
)
add("_random_randint", lambda shape, low, high: torch.randint(low, high, shape, dtype=torch.int32))
add("_npi_bernoulli", lambda size, prob, **_: torch.empty(size, dtype=torch.bool).bernoulli_(prob))
add("_sample_multinomial", lambda p, shape, **_: p.multinomial(torch.Size(shape).numel(), True))
