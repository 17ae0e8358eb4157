"""Graphs and tapes that are very deep or wide. `benches/depth.py` times the deep ones."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import deep, registry
from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd

DEPTH = 100_000
NESTING = 16


def on_a_small_stack(work):
    usual = threading.stack_size(512 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(usual)


@pytest.mark.long
@pytest.mark.parametrize("kind", deep.LAYERS)
def test_a_deep_graph(kind):
    assert on_a_small_stack(lambda: list(deep.stages(kind, DEPTH)))[-1] == "free"


def loops_within_loops(value, depth):
    def body(one, state):
        return [], loops_within_loops(mx.sym.broadcast_mul(state, one), depth - 1)

    return mx.sym.contrib.foreach(body, mx.sym.ones((1, 1)), value)[1] if depth else value * 3


def test_graphs_nest_up_to_the_limit():
    def gradient():
        symbol = mx.sym.load_json(loops_within_loops(mx.sym.var("x"), NESTING).tojson())
        executor = symbol.simple_bind(mx.cpu(), x=(2,))
        executor.backward(nd.ones(2))
        return executor.grad_arrays[0]

    assert_equal(on_a_small_stack(gradient), [3, 3])
    with pytest.raises(MXNetError, match=f"_foreach.*nested more than {NESTING}"):
        loops_within_loops(mx.sym.var("x"), NESTING + 1)


def test_graphs_as_text_within_text_have_the_same_limit():
    variable = {"op": "null", "name": "x", "inputs": []}
    text = mx.sym.relu(mx.sym.var("x")).tojson()
    for _ in range(100):
        node = {"op": "_CachedOp", "name": "n", "attrs": {"subgraph": "@"}, "inputs": [[0, 0]]}
        outer = json.dumps({"nodes": [variable, node], "arg_nodes": [0], "heads": [[1, 0]]})
        escaped = text.replace("\\", "\\u005c").replace('"', "\\u0022").replace("\n", "")
        text = outer.replace("@", escaped)
    with pytest.raises(MXNetError, match=f"nested more than {NESTING}"):
        registry.compose("_CachedOp", [mx.sym.var("x")], {"subgraph": text})


@pytest.mark.parametrize("opening", ['{"nodes": [{"subgraphs": [', '{"attrs": {"a": ['])
def test_json_cannot_nest_without_end(opening):
    with pytest.raises(MXNetError, match="invalid symbol JSON"):
        on_a_small_stack(lambda: mx.sym.load_json(opening * DEPTH))


def test_a_wide_graph():
    parts = mx.sym.split(mx.sym.var("x"), num_outputs=DEPTH, axis=0, name="parts")
    assert parts.list_outputs()[-1] == f"parts_output{DEPTH - 1}"
    parts = list(parts)
    symbol = mx.sym.load_json(mx.sym.concat(*parts[::-1], mx.sym.add_n(*parts), dim=0).tojson())
    executor = symbol.simple_bind(mx.cpu(), x=(DEPTH,))
    assert_equal(executor.forward(x=nd.arange(DEPTH) % 2)[0][-3:], [1, 0, DEPTH / 2])
    executor.backward(nd.ones(DEPTH + 1))
    assert_equal(executor.grad_arrays[0], nd.full(DEPTH, 2))


@pytest.mark.parametrize(
    ("padding", "cause"),
    [(0, "exceed 32 times its size"), (8 << 20, "more than 8388608 inputs and outputs")],
)
def test_a_file_cannot_claim_endless_outputs(padding, cause):
    split = {"op": "split", "name": "s", "attrs": {"num_outputs": "1000000"}, "inputs": [[0, 0]]}
    nodes = [{"op": "null", "name": "x", "inputs": []}] + [split] * 1000
    with pytest.raises(MXNetError, match=cause):
        graph = {"nodes": nodes, "arg_nodes": [0], "heads": [[1, 0]]}
        mx.sym.load_json(json.dumps(graph) + " " * padding)
