"""Runs a model on the library that this process has loaded, and records what it gives."""

import json
import os
import statistics
import time
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator, List, Tuple

import mxnet as mx
import numpy

from . import Problem
from .model import Model, explained, is_label
from .recording import Array, Recording

FEWEST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 3, 50, 0.5


class Run:
    def __init__(self, model: Model, given: Dict[str, Array], context: Any) -> None:
        self.model, self.context = model, context
        self.values = {name: it.as_in_context(context) for name, it in model.weights.items()}
        self.values.update({name: mx.nd.array(it, context, it.dtype) for name, it in given.items()})

    def bind(self, symbol: Any, gradients: Any = None) -> Any:
        """A training pass moves the states, so each executor has its own."""
        arguments = {name: self.values[name] for name in symbol.list_arguments()}
        states = {name: self.values[name].copy() for name in symbol.list_auxiliary_states()}
        requests = dict.fromkeys(gradients or [], "write")
        return symbol.bind(self.context, arguments, gradients, requests, states)

    def precision(self) -> str:
        """The narrowest type that the model computes in."""
        nodes = self.model.graph["nodes"]
        if any("quantize" in node["op"] for node in nodes):
            return "int8"
        dtypes = [str(numpy.dtype(array.dtype)) for array in self.values.values()]
        dtypes += [node.get("attrs", {}).get("dtype", "") for node in nodes]
        return "float16" if any("float16" in dtype for dtype in dtypes) else "float32"

    def record_outputs(self, recording: Recording) -> None:
        """The original's fusion gets some graphs wrong, so its outputs are kept without it too."""
        symbol, names = self.model.symbol, self.model.symbol.list_outputs()
        with explained("the model does not run"):
            with unfused():
                recording.add("unfused", on_host(names, self.bind(symbol).forward()))
            executor = self.bind(symbol)
            recording.add("outputs", on_host(names, executor.forward()))
            recording.about["seconds"]["Prediction"] = seconds(executor.forward)

    def record_nodes(self, recording: Recording) -> None:
        """In the order of the graph, so that a node comes after those that it reads."""
        internals, variables = self.model.symbol.get_internals(), set(self.model.variables)
        names = internals.list_outputs()
        each = [internals[at] for at, name in enumerate(names) if name not in variables]
        if each:
            with explained("the model does not run with every node as an output"), unfused():
                nodes = mx.sym.Group(each)
                recording.add("nodes", on_host(nodes.list_outputs(), self.bind(nodes).forward()))
            operators = {node["name"]: node["op"] for node in self.model.graph["nodes"]}
            recording.about["operators"] = {
                output: f"{node.name} ({operators.get(node.name)})"
                for output, node in zip(nodes.list_outputs(), each)
            }

    def record_gradients(self, recording: Recording, inputs: List[str]) -> None:
        """The weights', in a training pass, for a fixed random mixture of the outputs.

        A second pass shows how far rounding alone moves them. It leaves the weights nudged.
        """
        symbol = mx.sym.load_json(json.dumps(without_dropout(self.model.graph)))
        arguments = [(name, self.values[name]) for name in symbol.list_arguments()]
        gradients = {
            name: mx.nd.zeros(it.shape, self.context, it.dtype)
            for name, it in arguments
            if numpy.dtype(it.dtype).kind == "f" and name not in inputs and not is_label(name)
        }
        if not gradients:
            raise Problem("the model has no weights, and so no gradients to compare")
        with explained("the model's gradients cannot be computed"):
            executor, generator = self.bind(symbol, gradients), numpy.random.RandomState(0)
            heads = [
                mx.nd.array(generator.uniform(-1, 1, it.shape), self.context, it.dtype)
                for it in executor.forward(is_train=True)
            ]
            executor.backward(heads)
            names, arrays = list(gradients), list(gradients.values())
            recording.add("gradients", on_host(names, arrays))

            def train() -> None:
                executor.forward(is_train=True)
                executor.backward(heads)

            recording.about["seconds"]["Training"] = seconds(train)
            for name in names:
                nudge(self.values[name], generator)
            train()
            recording.add("nudged", on_host(names, arrays))


@contextmanager
def unfused() -> Iterator[None]:
    """From 1.6 on, the original fuses layers when it binds. It fails on those that are outputs."""
    variable = "MXNET_SUBGRAPH_BACKEND"
    before = os.environ.get(variable, "")
    os.environ[variable] = "NONE" if mx.__version__ >= "1.6" else ""
    try:
        yield
    finally:
        os.environ[variable] = before


def on_host(names: List[str], arrays: List[Array]) -> Iterator[Tuple[str, Array]]:
    for name, array in zip(names, arrays):
        is_bfloat16 = numpy.dtype(array.dtype).kind == "V"
        yield name, (array.astype("float32") if is_bfloat16 else array).asnumpy()


def nudge(weight: Array, generator: Any) -> None:
    """By a few times the rounding error of a deep network's results."""
    reach = max(1e-5, 4 * float(numpy.finfo(weight.dtype).eps))
    factors = 1 + generator.uniform(-reach, reach, weight.shape)
    mx.nd.array(weight.asnumpy() * factors, dtype=weight.dtype).copyto(weight)


def without_dropout(graph: Dict[str, Any]) -> Dict[str, Any]:
    """The two libraries draw different random numbers."""

    def changed(node: Dict[str, Any]) -> Dict[str, Any]:
        node = dict(node)
        if node["op"] in ("Dropout", "RNN"):
            # Each of these has held a node's parameters in some version.
            key = next((key for key in ("param", "attr") if key in node), "attrs")
            node[key] = {**node.get(key, {}), "p": "0"}
        if "subgraphs" in node:
            node["subgraphs"] = [without_dropout(inner) for inner in node["subgraphs"]]
        return node

    return {**graph, "nodes": [changed(node) for node in graph["nodes"]]}


def seconds(work: Callable[[], object]) -> float:
    """The median time of work that has run once already."""
    times: List[float] = []
    while len(times) < FEWEST_RUNS or len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        mx.nd.waitall()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
