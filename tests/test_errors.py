"""Bad input gives an error that names its cause, at the right time, and the next call works."""

import pytest

from support import registry
from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.oracle import original


@pytest.fixture(autouse=True)
def library_still_works(device):
    yield
    nd.waitall()
    assert_equal(nd.array([1, 2]) + 1, [2, 3])


CONV = {"kernel": (3, 3), "num_filter": 2, "no_bias": True}

# The operator, its inputs' shapes, its parameters, and a pattern for the cause.
MISTAKES = [
    ("elemwise_add", [(2, 3), (4, 5)], {}, r"4, ?5"),
    ("elemwise_add", [(2,)], {}, "input"),
    ("broadcast_add", [(2, 3), (4, 3)], {}, r"4, ?3"),
    ("sum", [(2, 3)], {"axis": 7}, "axis"),
    ("sum", [(2, 3)], {"axes": 1}, "axes"),
    ("topk", [(2, 3)], {"k": 4}, "k is 4"),
    ("argsort", [(257,)], {"dtype": "uint8"}, "uint8"),
    ("_histogram", [(2,)], {"bin_cnt": 3}, "range"),
    ("_histogram", [(2,), (1,)], {}, "two edges"),
    ("_sample_normal", [(2,), (2,)], {"shape": (-3,)}, "-3"),
    ("_sample_unique_zipfian", [], {"range_max": 3, "shape": (1, 4)}, "range_max"),
    ("_random_pdf_normal", [(2, 3), (7,), (7,)], {}, "7"),
    ("Activation", [(2,)], {}, "act_type"),
    ("Activation", [(2,)], {"act_type": "mellow"}, "mellow"),
    ("Reshape", [(2, 3)], {"shape": (7,)}, "7"),
    ("Reshape", [(2, 3)], {"shape": (-1, -1)}, "-1"),
    ("transpose", [(2, 3)], {"axes": (0, 0)}, "ax[ei]s"),
    ("slice_axis", [(2, 3)], {"axis": 1, "begin": 2, "end": 9}, "9"),
    ("slice", [(4,)], {"begin": 0, "end": 2, "step": 0}, "step"),
    ("Concat", [(2, 3), (4, 5)], {"dim": 0}, r"4, ?5"),
    ("tile", [(2, 3)], {"reps": (1, 0)}, "reps"),
    ("SliceChannel", [(2, 7)], {"num_outputs": 3}, "7"),
    ("SliceChannel", [(2, 7)], {"num_outputs": 0}, "num_outputs"),
    ("dot", [(2, 3), (4, 5)], {}, r"4, ?5"),
    ("pick", [(2, 3), (7,)], {}, "7"),
    ("FullyConnected", [(2, 3), (4, 5), (4,)], {"num_hidden": 4}, r"4, ?5"),
    ("Convolution", [(1, 3, 5, 5), (2, 7, 3, 3)], CONV, r"2, ?7, ?3, ?3"),
    ("Convolution", [(1, 3, 2, 2), (2, 3, 3, 3)], CONV, "kernel"),
    ("Convolution", [(1, 3, 5, 5), (2, 3, 3, 3)], {**CONV, "num_group": 0}, "num_group"),
    ("Convolution", [(1, 3, 5, 5), (2, 3, 3, 3)], {**CONV, "stride": (0, 0)}, "stride"),
    ("Pooling", [(1, 1, 2, 2)], {"kernel": (3, 3)}, "kernel"),
    ("Pooling", [(1, 1, 4, 4)], {"kernel": (2, 2), "stride": (0, 0)}, "stride"),
    ("BatchNorm", [(2, 3), (7,), (3,), (3,), (3,)], {}, "7"),
    ("Dropout", [(2,)], {"p": 1.5}, r"1\.5"),
    ("_arange", [], {"start": 0, "stop": 3, "step": 0}, "step"),
    ("_zeros", [], {"shape": (-5, 3)}, "-5"),
    ("Custom", [(2,)], {"op_type": "anything"}, "anything"),
]


@pytest.mark.parametrize(("operator", "shapes", "parameters", "cause"), MISTAKES, ids=str)
def test_a_mistake_is_refused_at_the_call(operator, shapes, parameters, cause):
    with pytest.raises(MXNetError, match=cause) as refusal:
        registry.invoke(operator, [nd.ones(shape) for shape in shapes], parameters)
    refusal.match(operator)


def test_an_unknown_operator():
    with pytest.raises(MXNetError, match="NoSuchOperator"):
        registry.handle("NoSuchOperator")


def test_mixed_dtypes():
    with pytest.raises(MXNetError, match="float64"):
        nd.ones(2) + nd.ones(2, dtype="float64")


@pytest.mark.parametrize(
    ("shape", "dtype", "cause"), [((7,), "float32", "7"), ((2,), "int32", "int32")]
)
def test_a_destination_that_does_not_fit_is_left_alone(shape, dtype, cause):
    destination = nd.ones(shape, dtype=dtype)
    with pytest.raises(MXNetError, match=cause):
        nd.negative(nd.ones(2), out=destination)
    assert (destination.asnumpy() == 1).all()


def test_a_device_that_does_not_exist():
    with pytest.raises(MXNetError, match="(?i)gpu"):
        nd.ones(2, ctx=mx.gpu(99)).wait_to_read()


@pytest.mark.parametrize("shape", [(2**20, 2**20, 2**18), (2**30, 2**30, 2**30)])
def test_an_array_too_large_for_any_memory(shape):
    with pytest.raises(MXNetError, match="(?i)memory|allocat|large"):
        nd.ones(shape).wait_to_read()


def test_a_graph_names_the_node_that_failed():
    dense = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4, no_bias=True, name="culprit")
    operator = nd.CachedOp(dense)
    with pytest.raises(MXNetError, match="culprit"):
        operator(nd.ones((2, 3)), nd.ones((4, 5))).wait_to_read()
    assert_equal(operator(nd.ones((1, 5)), nd.ones((4, 5))), [[5] * 4])


# What only a kernel can detect is raised at the next wait.


def bad_take():
    return nd.take(nd.ones((3, 2)), nd.array([0, 5]), mode="raise")


def test_a_deferred_error_is_raised_once():
    result = bad_take()
    assert result.shape == (2, 2)
    with pytest.raises(MXNetError, match="take"):
        result.asnumpy()
    result.wait_to_read()


def test_a_deferred_error_follows_the_data():
    source = bad_take()
    derived, unrelated = (source + 1).sum(), nd.ones(2) * 2
    assert_equal(unrelated, [2, 2])
    with pytest.raises(MXNetError, match="take"):
        derived.wait_to_read()
    source.wait_to_read()


def test_waitall_raises_the_error_of_a_freed_array():
    bad_take()
    with pytest.raises(MXNetError, match="take"):
        nd.waitall()


def test_a_deferred_error_inside_a_graph():
    operator = nd.CachedOp(mx.sym.take(mx.sym.var("a"), mx.sym.var("i"), mode="raise") * 2)
    result = operator(nd.ones(3), nd.array([5]))
    with pytest.raises(MXNetError, match="take"):
        result.wait_to_read()
    assert_equal(operator(nd.ones(3), nd.array([2])), [2])


def test_gather_nd_out_of_range_is_an_index_error():
    result = nd.gather_nd(nd.ones((3, 2)), nd.array([[5]]))
    with pytest.raises(IndexError):
        result.wait_to_read()


def test_a_failed_constraint_is_a_value_error():
    with mx.np_shape():
        flags = nd.array([True, False], dtype="bool")
        (result,) = registry.invoke("_npx_constraint_check", [flags], {"msg": "too wide"})
        with pytest.raises(ValueError, match="too wide"):
            result.wait_to_read()


def test_the_generator_carries_a_samplers_error_to_the_next_sampler(device):
    nd.random.normal(scale=-1, shape=2)
    later = nd.random.normal(shape=2)
    with pytest.raises(MXNetError, match="scale"):
        later.wait_to_read()
    assert nd.random.normal(shape=2).asnumpy().all()
    nd.waitall()


@pytest.mark.original
def test_every_operator_of_the_original_is_built_or_says_that_it_is_not():
    forward = {name for name in original(registry.all_names) if "backward" not in name.lower()}
    listed = set(registry.all_names())
    assert {name for name in forward - listed if not name.startswith("_")} == set()
    for name in listed:
        if not registry.metadata(name).built:
            with pytest.raises(MXNetError, match=f"{name}: mxrs does not support"):
                registry.invoke(name, [nd.ones(1)], {})


def test_take_counts_a_negative_index_as_out_of_range():
    with pytest.raises(MXNetError, match="take.*out of bounds"):
        nd.take(nd.ones(3), nd.array([-1]), mode="raise").wait_to_read()
