"""Reads a model's files, and finds a value for each of its variables."""

import json
import re
import warnings
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Optional, Tuple

import mxnet as mx
import numpy

from . import Problem
from .recording import Array

Shape = Tuple[int, ...]


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Reports the library's error after `what`, without its C++ stack and source positions."""
    try:
        yield
    except mx.base.MXNetError as error:
        noise = r"Stack trace.*|Traceback .*:|  \[bt\].*|  File \".*|MXNetError: |\[[\d:]+\] \S+: "
        raise Problem(f"{what}: {' '.join(re.sub(noise, '', str(error)).split())}") from error


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


class Model:
    def __init__(self, symbol_file: str, params_file: Optional[str]) -> None:
        try:
            text = Path(symbol_file).read_text("utf-8-sig")
            self.graph = json.loads(text)
        except ValueError as error:
            raise Problem(f"{symbol_file} is not a symbol's JSON: {error}") from error
        if not isinstance(self.graph, dict) or "nodes" not in self.graph:
            raise Problem(f"{symbol_file} is not a symbol's JSON: it has no nodes")
        if self.graph.get("attrs", {}).get("is_np_shape", ["int", 0])[1]:
            mx.set_np_shape(True)
        with explained(f"{symbol_file} does not load"):
            self.symbol = mx.sym.load_json(text)
        self.variables: List[str] = self.symbol.list_inputs()
        self.weights = self.read_weights(params_file) if params_file else {}

    def read_weights(self, path: str) -> Dict[str, Array]:
        with explained(f"{path} does not load"):
            saved = mx.nd.load(path) or {}
        if not isinstance(saved, dict):
            raise Problem(f"{path} holds arrays without names")
        named = {re.sub("^(arg|aux):", "", name): array for name, array in saved.items()}
        if named and not set(named) & set(self.variables):
            raise Problem(
                f"{path} holds {listed(named)}, but the model has {listed(self.variables)}: "
                "save the model with `export` or `save_checkpoint`"
            )
        return {name: named[name] for name in self.variables if name in named}

    def complete(
        self, shapes: Dict[str, Shape], inputs_file: Optional[str], draws_weights: bool
    ) -> Tuple[Dict[str, Array], Dict[str, Array]]:
        """The inputs, and a drawn value for each other variable that has no saved weight."""
        generator = numpy.random.RandomState(0)
        free = [it for it in self.variables if it not in self.weights and not is_label(it)]
        inputs = read_inputs(inputs_file, free) if inputs_file else {}
        for name, shape in shapes.items():
            if name in inputs:
                raise Problem(f"{name} is in {inputs_file}, and so takes no --shape")
            # These can also serve as indices and as lengths.
            inputs[name] = generator.uniform(1, 2, shape)
        unknown = [name for name in inputs if name not in self.variables]
        if unknown:
            raise Problem(f"the model has no input {listed(unknown)}: it takes {listed(free)}")
        missing = [name for name in free if name not in inputs]
        if missing and not (draws_weights and inputs):
            advice = "give inputs with --shape or --inputs"
            if inputs and not self.weights:
                advice = "name the .params file after the symbol's, or use --random-weights"
            raise Problem(f"there is no value for {listed(missing)}: {advice}")

        shapes, dtypes, drawn = self.infer_shapes(inputs), self.infer_dtypes(inputs), {}
        for name in self.variables:
            if name not in inputs and name not in self.weights:
                if not shapes[name] or min(shapes[name]) < 1:
                    raise Problem(f"the shape of {name} cannot be inferred: give it with --shape")
                drawn[name] = draw(generator, name, shapes[name]).astype(dtypes[name])
        return {name: array.astype(dtypes[name]) for name, array in inputs.items()}, drawn

    def infer_shapes(self, inputs: Dict[str, Array]) -> Dict[str, Shape]:
        known = {name: array.shape for name, array in {**self.weights, **inputs}.items()}
        given = ", ".join(f"{name} of shape {array.shape}" for name, array in inputs.items())
        with explained(f"the model does not take {given}"):
            return self.by_name(self.symbol.infer_shape_partial(**known))

    def infer_dtypes(self, inputs: Dict[str, Array]) -> Dict[str, Any]:
        """A saved model seldom says what its inputs are, and NumPy's defaults are seldom that."""
        saved = {name: array.dtype for name, array in self.weights.items()}
        own = {name: array.dtype for name, array in inputs.items()}
        guesses: List[Dict[str, Any]] = [{}, dict.fromkeys(inputs, "float32")]
        for floats in ("float32", "float16", "float64"):
            guesses.append({name: floats if it.kind == "f" else it for name, it in own.items()})
            guesses.append(dict.fromkeys(inputs, floats))
        reason = ""
        for guess in guesses:
            try:
                with explained("the model does not take the inputs' dtypes"):
                    warnings.filterwarnings("ignore", "Cannot decide type")
                    dtypes = self.by_name(self.symbol.infer_type(**{**saved, **guess}))
            except Problem as error:
                reason = reason or str(error)
                continue
            if dtypes and all(keeps_integers(it, dtypes[name]) for name, it in inputs.items()):
                return dtypes
        raise Problem(reason or "the dtypes of the model's variables cannot be inferred")

    def by_name(self, inferred: Any) -> Dict[str, Any]:
        arguments, _, states = inferred
        names = self.symbol.list_arguments() + self.symbol.list_auxiliary_states()
        return dict(zip(names, (arguments or []) + (states or [])))


def is_label(name: str) -> bool:
    return name.endswith("label")


def keeps_integers(array: Array, dtype: Any) -> bool:
    return array.dtype.kind == "f" or bool((array.astype(dtype).astype(array.dtype) == array).all())


def read_inputs(path: str, free: List[str]) -> Dict[str, Array]:
    """Arrays that were saved without names go to the `free` variables, in order."""
    try:
        saved = numpy.load(path, allow_pickle=False)
        arrays = {"arr_0": saved} if isinstance(saved, numpy.ndarray) else dict(saved)
    except (ValueError, EOFError, OSError, zipfile.BadZipFile) as error:
        raise Problem(f"{path} is not a file of numbers from numpy.savez: {error}") from error
    for name, array in arrays.items():
        if not isinstance(array, numpy.ndarray) or array.dtype.kind not in "biuf":
            raise Problem(f"{name} in {path} is not an array of real numbers")
    if set(arrays) != {f"arr_{at}" for at in range(len(arrays))}:
        return arrays
    if len(arrays) != len(free):
        raise Problem(f"{path} does not name its arrays: the model takes {listed(free)}")
    return {name: arrays[f"arr_{at}"] for at, name in enumerate(free)}


def draw(generator: Any, name: str, shape: Shape) -> Array:
    """Weights that keep the layers' results near 1. Labels are zeros."""
    if is_label(name):
        return numpy.zeros(shape)
    if len(shape) > 1:
        return generator.normal(0, (2 / numpy.prod(shape[1:])) ** 0.5, shape)
    is_scale = name.endswith(("gamma", "var"))
    return generator.uniform(*((0.5, 1.5) if is_scale else (-0.1, 0.1)), shape)
