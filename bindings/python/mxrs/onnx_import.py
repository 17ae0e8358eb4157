"""Rewrites today's ONNX graphs into the forms that the frontend's importer reads.

The importer skips attributes that it does not know, and gives absent ones MXNet's defaults. So this
spells out ONNX's defaults, and refuses a node whose meaning the importer would change.
"""

from __future__ import annotations

import copy
from typing import Any, Callable, Dict, NoReturn

import numpy

from .patching import wrap

Attributes = Dict[str, Any]

# Later operator sets made an input of these attributes.
ATTRIBUTE_INPUTS = {"Reduce": "axes", "Squeeze": "axes", "Unsqueeze": "axes", "Split": "split"}
# ONNX's defaults for these are not MXNet's.
SPELT_OUT = {"axis", "bias", "epsilon", "keepdims"}
# The importer does not read these, so they may only have the value that changes nothing.
UNREAD: dict[str, set[object]] = {
    "auto_pad": {b"NOTSET", b"VALID"},
    "end": set(),
    "noop_with_empty_axes": {0},
    "output_padding": {0},
    "output_shape": set(),
    "round_mode": {b"up", b"down", b"nearest"},
    "saturate": {0, 1},
    "select_last_index": {0},
    "sorted": {0, 1},
    "start": {0},
    "storage_order": {0},
    "training_mode": {0},
}


def accept_current_graphs(import_onnx: Any) -> None:
    def from_onnx(
        convert: Callable[..., Any], self: Any, graph: Any, *rest: Any, **named: Any
    ) -> Any:
        # The frontends before 1.8 do not pass the operator set.
        opset = next(iter([*rest, *named.values()]), 8)
        return convert(self, rewritten(graph, opset), *rest, **named)

    wrap(import_onnx.GraphProto, "from_onnx", from_onnx)


def rewritten(graph: Any, opset: int) -> Any:
    from onnx import helper

    graph = copy.deepcopy(graph)
    fold_constants(graph)
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        attributes = {it.name: helper.get_attribute_value(it) for it in node.attribute}
        spell_out(node, attributes, constants, opset)
        check(node, attributes)
        del node.attribute[:]
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    listed = {value.name for value in graph.input}
    graph.input.extend(map(helper.make_empty_tensor_value_info, sorted(constants.keys() - listed)))
    return graph


def fold_constants(graph: Any) -> None:
    """The importer looks for weights and shapes only among the initializers."""
    from onnx import helper, numpy_helper

    constants, nodes = {tensor.name: tensor for tensor in graph.initializer}, []
    for node in graph.node:
        if node.op_type == "Constant":
            value = helper.get_attribute_value(node.attribute[0])
            is_tensor = node.attribute[0].name == "value"
            value = value if is_tensor else numpy_helper.from_array(numpy.array(value))
        elif node.op_type == "Identity" and node.input[0] in constants:
            value = constants[node.input[0]]
        else:
            nodes.append(node)
            continue
        constants[node.output[0]] = tensor = graph.initializer.add()
        tensor.CopyFrom(value)
        tensor.name = node.output[0]
    del graph.node[:]
    graph.node.extend(nodes)


def spell_out(node: Any, attributes: Attributes, constants: dict[str, Any], opset: int) -> None:
    from onnx import defs, helper, numpy_helper

    while node.input and not node.input[-1]:
        del node.input[-1]
    if defs.has(node.op_type, opset):
        for name, declared in defs.get_schema(node.op_type, opset).attributes.items():
            if name in SPELT_OUT and declared.default_value.name:
                attributes.setdefault(name, helper.get_attribute_value(declared.default_value))
    for prefix, name in ATTRIBUTE_INPUTS.items():
        if node.op_type.startswith(prefix) and len(node.input) == 2:
            if node.input[1] not in constants:
                refuse(node, f"{name} that the graph computes")
            if values := numpy_helper.to_array(constants[node.input.pop()]).tolist():
                attributes[name] = values
                attributes.pop("noop_with_empty_axes", None)

    if node.op_type.startswith("Conv") and node.input[1] in constants:
        attributes.setdefault("kernel_shape", constants[node.input[1]].dims[2:])
    elif node.op_type == "Gather":
        attributes["mode"] = "wrap"
    elif node.op_type == "Split":
        # The importer only counts equal sizes.
        attributes.setdefault("split", [1] * len(node.output))
    elif node.op_type == "Unsqueeze":
        attributes["axes"].sort(key=abs)


def check(node: Any, attributes: Attributes) -> None:
    kind, pads = node.op_type, attributes.get("pads", [])
    for name in attributes.keys() & UNREAD:
        value = attributes.pop(name)
        if not set(value if isinstance(value, list) else [value]) <= UNREAD[name]:
            refuse(node, f"{name}={value!r}")
    if kind in ("Hardmax", "LpNormalization"):
        refuse(node, "its true meaning")
    if kind == "ConvTranspose" and any(pads):
        refuse(node, f"pads={pads}")
    if kind.endswith("LpPool") and attributes.get("p", 2) % 2:
        refuse(node, "an odd p")
    if kind.endswith("Pool") and set(attributes.get("dilations", [])) - {1}:
        refuse(node, "dilations")


def pool_exactly(utilities: Any) -> None:
    """The importer pads a pooling's input, and so ignores ceil_mode and count_include_pad."""

    def pool(by_padding: Callable[..., Any], kind: str, inputs: Any, attributes: Attributes) -> Any:
        kernel = attributes["kernel"]
        stride = attributes.get("stride", (1,) * len(kernel))
        pads = attributes.get("pad", (0, 0) * len(kernel))
        before, after = pads[: len(kernel)], pads[len(kernel) :]
        ceil, counts_pads = attributes.get("ceil_mode"), attributes.get("count_include_pad", 0)
        if not ceil and (kind != "avg" or counts_pads or not any(pads)):
            return by_padding(kind, inputs, attributes)
        # MXNet keeps a last window that starts after the data, and ONNX drops it.
        overhangs = ceil and any(p + s > k for p, s, k in zip(before, stride, kernel))
        if overhangs or before != after:
            raise NotImplementedError(f"MXNet's importer cannot take a pooling with {attributes}")
        return utilities.symbol.Pooling(
            inputs[0],
            pool_type=kind,
            kernel=kernel,
            stride=stride,
            pad=before,
            pooling_convention="full" if ceil else "valid",
            count_include_pad=bool(counts_pads),
            p_value=attributes.get("p_value"),
        )

    wrap(utilities, "_fix_pooling", pool)


def refuse(node: Any, what: str) -> NoReturn:
    name = node.name or node.output[0]
    raise NotImplementedError(f"MXNet's importer cannot take {node.op_type} '{name}' with {what}")
