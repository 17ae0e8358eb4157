"""Symbols rewritten for a backend: fused layers, and partitioning by the names of operators."""

import ctypes
import json

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import branching_symbol, classifier_block, noise, seeded_parameters
from support.oracle import original_as_shipped
from support.registry import LIB, check

sym = mx.sym

SHAPE = (2, 3, 12, 12)


def predict(text):
    symbol = sym.load_json(text)
    bound = symbol.simple_bind(mx.current_context(), grad_req="null", data=SHAPE)
    for name, array in seeded_parameters(symbol, SHAPE).items():
        {**bound.arg_dict, **bound.aux_dict}[name][:] = array
    return bound.forward(data=noise(*SHAPE))[0].asnumpy()


def rewritten(backend):
    return branching_symbol().get_backend_symbol(backend).tojson()


def outline(graph, outermost=True):
    """The names of a nested graph's variables mean nothing."""
    return [
        (
            node["op"],
            node["name"] if outermost or node["op"] != "null" else "",
            [entry[:2] for entry in node["inputs"]],
            [outline(inner, False) for inner in node.get("subgraphs", [])],
        )
        for node in graph["nodes"]
    ]


@pytest.mark.original
@pytest.mark.parametrize("backend", ["MKLDNN", "MKLDNN_QUANTIZE"])
def test_fused_layers_are_the_originals(backend, device):
    ours, theirs = rewritten(backend), original_as_shipped(rewritten, backend)
    assert outline(json.loads(ours)) == outline(json.loads(theirs))
    want = predict(branching_symbol().tojson())
    assert_close(predict(theirs), want)
    assert_close(original_as_shipped(predict, ours), want)


@pytest.mark.parametrize("backend", ["MKLDNN", "MKLDNN_QUANTIZE", "default", "unheard-of"])
def test_optimize_for(backend, device):
    network, images = classifier_block(), nd.array(noise(*SHAPE))
    want = network(images)
    network.optimize_for(images, backend=backend)
    assert_close(network(images), want)


def test_an_unknown_backend():
    with pytest.raises(MXNetError, match="no backend 'ONEDNN': the backends are MKLDNN"):
        rewritten("ONEDNN")


def test_a_fused_layer_needs_its_product():
    graph = json.loads(rewritten("MKLDNN"))
    graph["nodes"][-1]["op"] = "_sg_mkldnn_conv"
    with pytest.raises(MXNetError, match="_sg_mkldnn_conv.*must start with Convolution"):
        sym.load_json(json.dumps(graph))


def test_a_cached_op_node_takes_its_graph_as_text():
    node = sym._internal._CachedOp(sym.var("data"), subgraph=(2 * sym.var("x")).tojson())
    assert_equal(sym.load_json(node.tojson()).eval(data=nd.array([1, 2]))[0], [2, 4])


def listed(operators):
    return len(operators), mx.base.c_str_array(operators)


def partitioned(symbol, operators):
    out = ctypes.c_void_p()
    check(
        LIB.MXBuildSubgraphByOpNames(
            symbol.handle, b"default", *listed(operators), ctypes.byref(out)
        )
    )
    return sym.Symbol(out)


def groups(symbol):
    nodes = json.loads(symbol.tojson())["nodes"]
    graphs = [node["subgraphs"][0]["nodes"] for node in nodes if node["op"] == "_CachedOp"]
    return [[node["op"] for node in graph if node["op"] != "null"] for graph in graphs]


def test_no_path_leaves_a_group_and_returns(device):
    first = sym.var("data").exp()
    symbol = sym.elemwise_add(first.sin(), first.cos())
    split = partitioned(symbol, ["exp", "sin", "elemwise_add"])
    assert groups(split) == [["exp", "sin"], ["elemwise_add"]]
    data = nd.array(noise(5))
    assert_equal(split.eval(data=data)[0], symbol.eval(data=data)[0])


@pytest.mark.parametrize("seed", range(8))
def test_any_choice_of_operators_keeps_the_result(seed):
    symbol = branching_symbol()
    kinds = sorted({node["op"] for node in json.loads(symbol.tojson())["nodes"]} - {"null"})
    chosen = list(np.random.RandomState(seed).choice(kinds, 5, replace=False))
    split = partitioned(symbol, chosen)
    assert {operator for group in groups(split) for operator in group} == set(chosen)
    assert sorted(split.list_auxiliary_states()) == sorted(symbol.list_auxiliary_states())
    assert_equal(predict(split.tojson()), predict(symbol.tojson()))


@pytest.mark.parametrize("version", ["", "V2"])
def test_chosen_operators_last_until_removed(version):
    symbol = sym.var("data").exp().sin().cos()
    check(
        getattr(LIB, f"MXSetSubgraphPropertyOpNames{version}")(b"default", *listed(["exp", "sin"]))
    )
    try:
        assert groups(symbol.optimize_for("default")) == [["exp", "sin"]]
    finally:
        check(getattr(LIB, f"MXRemoveSubgraphPropertyOpNames{version}")(b"default"))
    assert groups(symbol.optimize_for("default")) == []
