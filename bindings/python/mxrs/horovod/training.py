"""Starting the workers from the same weights, and averaging their gradients at each step."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, Callable

import mxnet as mx

from .collectives import broadcast_all
from .job import ProcessSet, global_process_set, size
from .store import Array, Summer, dtype_of

__all__ = ["Compression", "DistributedOptimizer", "DistributedTrainer", "broadcast_parameters"]


def broadcast_parameters(params: Any, root_rank: int = 0, prefix: str | None = None) -> None:
    """Takes `Block.collect_params()`, or one of the dicts of `Module.get_params()`.

    A parameter whose shape is not known yet is broadcast when it is initialised.
    """
    if not hasattr(params, "items"):
        raise ValueError(f"hvd.broadcast_parameters takes a dict, not {type(params).__name__}")
    arrays = {}
    for key, value in sorted(params.items()):
        name = f"{prefix or ''}{key}"
        if not isinstance(value, mx.gluon.Parameter):
            arrays[name] = value
        elif value._deferred_init:
            value._init_impl = partial(initialize_and_broadcast, value, name, root_rank)
        else:
            arrays.update(copies_of(value, name))
    broadcast_all(arrays, root_rank)


def copies_of(parameter: Any, name: str) -> dict[str, Array]:
    return {f"{name} on device {at}": array for at, array in enumerate(parameter.list_data())}


def initialize_and_broadcast(parameter: Any, name: str, root_rank: int, *arguments: Any) -> None:
    # Moving a parameter calls the method again, and one worker may do that alone.
    del parameter._init_impl
    parameter._init_impl(*arguments)
    broadcast_all(copies_of(parameter, name), root_rank)


class Compression:
    """What a gradient is turned into for the sum."""

    class none:
        @staticmethod
        def compress(tensor: Array) -> tuple[Array, Any]:
            return tensor, None

        @staticmethod
        def decompress(tensor: Array, ctx: Any) -> Array:
            return tensor

    class fp16:
        @staticmethod
        def compress(tensor: Array) -> tuple[Array, Any]:
            is_wider = dtype_of(tensor) in ("float32", "float64")
            return tensor.astype("float16") if is_wider else tensor, tensor.dtype

        @staticmethod
        def decompress(tensor: Array, ctx: Any) -> Array:
            return tensor.astype(ctx, copy=False)


class GradientSum:
    """Sums gradients in place. The optimiser averages them, by multiplying with `scale`."""

    def __init__(self, predivide_factor: float, compression: Any = Compression.none) -> None:
        self.summer, self.compression = Summer(), compression
        self.predivide_factor = predivide_factor
        self.scale = predivide_factor / size()

    def __call__(self, gradients: dict[str, list[Array]]) -> None:
        """Each name has a gradient for each of this worker's devices."""
        if self.predivide_factor != 1:
            for copies in gradients.values():
                for gradient in copies:
                    gradient /= self.predivide_factor
        if size() == 1 and all(len(copies) == 1 for copies in gradients.values()):
            return
        sent = {name: list(map(self.compression.compress, it)) for name, it in gradients.items()}
        self.summer.sum((name, [term for term, _ in pairs]) for name, pairs in sent.items())
        for name, pairs in sent.items():
            for gradient, (total, context) in zip(gradients[name], pairs):
                if (result := self.compression.decompress(total, context)) is not gradient:
                    result.copyto(gradient)


class DistributedOptimizer(mx.optimizer.Optimizer):  # type: ignore[misc]
    """Averages each gradient over the workers before `optimizer` applies it.

    Its attributes are those of `optimizer`, for reading and for writing.
    """

    def __init__(
        self,
        optimizer: Any,
        gradient_predivide_factor: float = 1.0,
        num_groups: int = 0,
        process_set: ProcessSet = global_process_set,
    ) -> None:
        self.__dict__.update(_optimizer=optimizer, _sum=GradientSum(gradient_predivide_factor))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._optimizer, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._optimizer, name, value)

    def __reduce__(self) -> tuple[type, tuple[Any, float]]:
        return DistributedOptimizer, (self._optimizer, self._sum.predivide_factor)

    def create_state(self, index: Any, weight: Array) -> Any:
        return self._optimizer.create_state(index, weight)

    def create_state_multi_precision(self, index: Any, weight: Array) -> Any:
        return self._optimizer.create_state_multi_precision(index, weight)

    def update(self, index: Any, weight: Any, grad: Any, state: Any) -> None:
        self._averaged(self._optimizer.update, index, weight, grad, state)

    def update_multi_precision(self, index: Any, weight: Any, grad: Any, state: Any) -> None:
        self._averaged(self._optimizer.update_multi_precision, index, weight, grad, state)

    def _averaged(
        self, update: Callable[..., None], index: Any, weight: Any, grad: Any, state: Any
    ) -> None:
        pairs = zip(index, grad) if isinstance(index, (list, tuple)) else [(index, grad)]
        self._sum({f"gradient {key}": [gradient] for key, gradient in pairs})
        # A script may set the factor at any time, so it keeps the value that the script gave it.
        own = self._optimizer.rescale_grad
        self._optimizer.rescale_grad = own * self._sum.scale
        try:
            update(index, weight, grad, state)
        finally:
            self._optimizer.rescale_grad = own


class DistributedTrainer(mx.gluon.Trainer):  # type: ignore[misc]
    """A Trainer whose `step` takes one worker's batch size, and averages over the workers."""

    def __init__(
        self,
        params: Any,
        optimizer: Any,
        optimizer_params: dict[str, Any] | None = None,
        compression: Any = Compression.none,
        gradient_predivide_factor: float = 1.0,
        prefix: str | None = None,
        num_groups: int = 0,
        process_set: ProcessSet = global_process_set,
    ) -> None:
        if isinstance(optimizer, DistributedOptimizer):
            warnings.warn("DistributedTrainer needs no DistributedOptimizer", stacklevel=2)
            optimizer = optimizer._optimizer
        super().__init__(params, optimizer, optimizer_params, kvstore=None)
        self._prefix, self._sum = prefix or "", GradientSum(gradient_predivide_factor, compression)
        self._scale *= self._sum.scale

    def _allreduce_grads(self) -> None:
        trained = ((at, it) for at, it in enumerate(self._params) if it.grad_req != "null")
        self._sum({f"{self._prefix}gradient {at}": it.list_grad() for at, it in trained})
