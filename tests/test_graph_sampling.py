"""The operators that take a CSR matrix as a graph."""

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.oracle import original

contrib = nd.contrib
# An edge's value is above 0.
EDGES = np.random.RandomState(0).permutation(900).reshape(30, 30) - 750
EDGES = np.maximum(EDGES, 0)
SEEDS = [17, 3, 3]


def numbers(values):
    return nd.array(values, dtype="int64")


def graph(edges=EDGES):
    return numbers(edges).tostype("csr")


def parts(matrix):
    return [part.asnumpy() for part in (matrix.data, matrix.indices, matrix.indptr)]


def whole_neighbourhood(hops):
    """With room for every edge, sampling leaves nothing to chance."""
    vertices, edges, layers = contrib.dgl_csr_neighbor_uniform_sample(
        graph(), numbers(SEEDS), num_args=2, num_hops=hops, num_neighbor=30, max_num_vertices=40
    )
    count = int(vertices[-1].asscalar())
    compact = contrib.dgl_graph_compact(edges, vertices, graph_sizes=count, return_mapping=False)
    return [vertices[:count].asnumpy(), layers[:count].asnumpy(), *parts(edges), *parts(compact)]


def subgraphs(return_mapping):
    lists = numbers([0, 4, 5, 11, 29]), numbers(range(8, 25))
    results = contrib.dgl_subgraph(graph(), *lists, return_mapping=return_mapping)
    return [part for result in results for part in parts(result)]


def lookups(_):
    sources, targets = np.indices(EDGES.shape).reshape(2, -1)
    found = contrib.edge_id(graph(), nd.array(sources), nd.array(targets))
    return [found.asnumpy(), *parts(contrib.dgl_adjacency(graph()))]


CALLS = [
    (whole_neighbourhood, 1),
    (whole_neighbourhood, 2),
    (subgraphs, False),
    (subgraphs, True),
    (lookups, None),
]
each_call = pytest.mark.parametrize(("function", "argument"), CALLS)


def assert_all_equal(got, want):
    assert [array.dtype for array in got] == [array.dtype for array in want]
    for pair in zip(got, want):
        assert_equal(*pair)


@pytest.mark.original
@each_call
def test_results_equal_the_originals(function, argument):
    assert_all_equal(function(argument), original(function, argument))


@pytest.mark.gpu
@each_call
def test_gpu_equals_cpu(function, argument):
    with mx.gpu():
        got = function(argument)
    assert_all_equal(got, function(argument))


@pytest.mark.parametrize("weights", [None, [0, 1, 3, 4]])
def test_neighbours_are_drawn_by_probability(weights, device):
    """Each of many vertices has edges to the first four, and follows one."""
    count = 2000
    indices, offsets = np.tile(np.arange(4), count), 4 * np.arange(count + 1)
    values = 10 - indices
    star = nd.sparse.csr_matrix((values, indices, offsets), shape=(count, count), dtype="int64")
    seeds, limits = numbers(range(count)), {"num_neighbor": 1, "max_num_vertices": count + 1}

    def draw(seed):
        mx.random.seed(seed)
        if weights is None:
            return parts(contrib.dgl_csr_neighbor_uniform_sample(star, seeds, **limits)[1])
        probability = nd.array(np.resize(weights, count))
        results = contrib.dgl_csr_neighbor_non_uniform_sample(star, probability, seeds, **limits)
        assert_equal(results[2][:count], probability)
        return parts(results[1])

    values, targets, _ = draw(1)
    assert_equal(values, 10 - targets)
    shares = np.divide(weights or [2] * 4, 8)
    errors = np.sqrt(shares * (1 - shares) / count)
    assert np.all(np.abs(np.bincount(targets) / count - shares) <= 5 * errors)
    assert_equal(draw(1)[1], targets)
    assert not np.array_equal(draw(2)[1], targets)


def test_compacting_returns_the_edges_values(device):
    vertices, edges, _ = contrib.dgl_csr_neighbor_uniform_sample(graph(), numbers(SEEDS))
    count = int(vertices[-1].asscalar())
    _, mapping = contrib.dgl_graph_compact(edges, vertices, graph_sizes=count, return_mapping=True)
    listed, got = vertices[:count].asnumpy(), mapping.asnumpy()
    assert np.count_nonzero(got) == 4
    assert_equal(got[got > 0], EDGES[np.ix_(listed, listed)][got > 0])


MISTAKES = {
    "csr": lambda: contrib.dgl_adjacency(numbers(EDGES)),
    "vertex 30": lambda: contrib.edge_id(graph(), numbers([30]), numbers([0])),
    "ascend": lambda: contrib.dgl_subgraph(graph(), numbers([2, 1]), return_mapping=False),
    "seed": lambda: contrib.dgl_csr_neighbor_uniform_sample(graph(), numbers([-1])),
    "probability": lambda: contrib.dgl_csr_neighbor_non_uniform_sample(
        graph(), -nd.ones(30), numbers(SEEDS)
    ),
    "varray0": lambda: contrib.dgl_graph_compact(
        graph(), numbers([0, 1, 2]), graph_sizes=2, return_mapping=False
    ),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_mistake(cause, device):
    with pytest.raises(MXNetError, match=f"_contrib_.*{cause}"):
        MISTAKES[cause]()
