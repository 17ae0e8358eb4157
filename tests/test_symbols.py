"""Composing symbols: names, attributes and inference over whole graphs."""

import copy

import numpy as np
import pytest

from support.frontend import MXNetError, mx
from support.networks import classifier_symbol
from support.oracle import original

sym = mx.sym


def test_missing_inputs_become_variables():
    net = classifier_symbol()
    assert net.list_arguments() == [
        "data", "conv_weight", "conv_bias", "norm_gamma", "norm_beta", "dense_weight", "dense_bias",
        "softmax_label",
    ]  # fmt: skip
    assert net.list_auxiliary_states() == ["norm_moving_mean", "norm_moving_var"]
    assert net.list_outputs() == ["softmax_output"]


def test_parameters_decide_the_inputs():
    dense = sym.FullyConnected(num_hidden=2, no_bias=True, name="dense")
    assert dense.list_arguments() == ["dense_data", "dense_weight"]
    assert sym.LeakyReLU(sym.var("x"), act_type="prelu", name="act").list_inputs() == [
        "x",
        "act_gamma",
    ]


def test_inputs_are_listed_depth_first_by_identity():
    a, b, twin = sym.var("a"), sym.var("b"), sym.var("a")
    assert (b * (a + b) + twin).list_arguments() == ["b", "a", "a"]


def test_output_names():
    x = sym.var("x")
    assert x.list_outputs() == ["x"]
    assert sym.split(x, 1, name="cut").list_outputs() == ["cut_output0"]
    assert sym.Dropout(x, name="drop").get_internals().list_outputs() == ["x", "drop_output"]
    norm = sym.BatchNorm(x, output_mean_var=True, name="norm")
    assert norm.list_outputs() == ["norm_output", "norm_mean", "norm_var"]
    assert sym.Group([x, norm]).name is None


def test_internals_and_children():
    pool = classifier_symbol().get_internals()["pool_output"]
    assert pool.name == "pool"
    assert pool.get_children().list_outputs() == ["relu_output"]
    assert sym.var("x").get_children() is None


def test_calling_a_symbol_substitutes_in_a_copy():
    dense = sym.FullyConnected(sym.var("x"), num_hidden=2, name="dense")
    stacked = dense(x=sym.relu(sym.var("y")), name="stacked")
    assert stacked.list_arguments() == ["y", "dense_weight", "dense_bias"]
    assert dense.list_arguments() == ["x", "dense_weight", "dense_bias"]


def composed_groups():
    x = sym.var("x")
    relu = sym.relu(x, name="relu")
    groups = [sym.Group([relu, x, sym.exp(relu, name="exp")]), relu.get_internals()]
    composed = [group(x=sym.sin(sym.var("y"), name="sin")) for group in groups]
    composed.append(groups[0](x=sym.var("y"), name="renamed"))
    return [(symbol.list_outputs(), symbol.list_arguments()) for symbol in composed + groups]


@pytest.mark.original
def test_calling_a_group_substitutes_as_in_the_original():
    assert composed_groups() == original(composed_groups)


def test_a_symbol_block_with_several_outputs_nests_in_a_graph():
    x = sym.var("x")
    block = mx.gluon.SymbolBlock([x + 1, x * 3], x)
    total = sym.add_n(*block(sym.var("y") * 2))
    assert total.eval(y=mx.nd.array([1, 2]))[0].asnumpy().tolist() == [9, 17]


def test_bad_compositions_are_refused():
    x = sym.var("x")
    with pytest.raises(MXNetError, match="wieght"):
        sym.FullyConnected(data=x, wieght=x, num_hidden=2)
    with pytest.raises(MXNetError, match="absent"):
        sym.relu(x)(absent=x)
    with pytest.raises(MXNetError):
        sym.relu(sym.split(x, 2))


def test_graphs_share_nodes_and_copies_do_not():
    x = sym.var("x")
    graph = sym.relu(x)
    duplicate = copy.deepcopy(graph)
    x._set_attr(__mood__="calm")
    assert graph.attr_dict()["x"] == {"__mood__": "calm"}
    assert "x" not in duplicate.attr_dict()


def test_reserved_attributes_have_two_spellings():
    x = sym.var("x", attr={"lr_mult": "2"})
    assert x.attr("lr_mult") == x.attr("__lr_mult__") == "2"
    assert x.list_attr() == {"lr_mult": "2", "__lr_mult__": "2"}
    assert x.attr("absent") is None
    with pytest.raises(MXNetError, match="weight_lr_mult"):
        x._set_attr(weight_lr_mult="2")


def attributes():
    with mx.AttrScope(ctx_group="left", __mood__="calm"):
        return classifier_symbol().attr_dict()


@pytest.mark.original
def test_created_variables_inherit_attributes_as_in_the_original():
    assert attributes() == original(attributes)


def test_shapes_follow_from_the_data():
    arguments, outputs, auxiliary = classifier_symbol().infer_shape(data=(5, 2, 8, 8))
    assert arguments == [(5, 2, 8, 8), (4, 2, 3, 3), (4,), (4,), (4,), (3, 36), (3,), (5,)]
    assert (outputs, auxiliary) == ([(5, 3)], [(4,), (4,)])


@pytest.mark.filterwarnings("ignore:Cannot decide shape")
def test_inference_that_cannot_finish_is_no_error():
    net = sym.Group([sym.relu(sym.var("x")), sym.relu(sym.var("y"))])
    assert net.infer_shape(x=(2, 3)) == (None, None, None)
    assert net.infer_shape_partial(x=(2, 3)) == ([(2, 3), ()], [(2, 3), ()], [])


def test_partial_shapes_merge():
    total = (
        sym.var("a", shape=(0, 3, 0))
        + sym.var("b", shape=(2, 0, 0))
        + sym.var("c", shape=(0, 0, 4))
    )
    assert total.infer_shape()[0] == [(2, 3, 4)] * 3


def test_an_initial_state_takes_its_batch_size_from_a_consumer():
    hidden = sym.FullyConnected(sym.zeros((0, 6)), num_hidden=4, name="recurrent")
    step = hidden + sym.FullyConnected(sym.var("x"), num_hidden=4, name="direct")
    shapes = dict(zip(step.list_arguments(), step.infer_shape(x=(5, 3))[0]))
    assert shapes["recurrent_weight"] == (4, 6)
    assert step.simple_bind(mx.cpu(), x=(5, 3)).forward()[0].shape == (5, 4)


def test_numpy_semantics_tell_zero_from_unknown():
    with mx.np_shape():
        total = sym.var("a", shape=(-1, 0)) + sym.var("b", shape=(2, -1))
        assert total.infer_shape()[1] == [(2, 0)]
        assert sym.relu(sym.var("x")).infer_shape(x=())[1] == [()]
        assert sym.relu(sym.var("x")).infer_shape_partial()[1] == [None]


def test_conflicts_name_the_node():
    with pytest.raises(MXNetError, match="conv"):
        classifier_symbol().infer_shape(data=(5, 2, 8, 8), conv_weight=(4, 3, 3, 3))
    with pytest.raises(MXNetError, match="conv"):
        classifier_symbol().infer_type(data="float32", conv_weight="float64")
    with pytest.raises(MXNetError, match="absent"):
        classifier_symbol().infer_shape(absent=(1,))


def test_batch_norm_keeps_float32_parameters_beside_float16_data():
    net = classifier_symbol()
    arguments, outputs, auxiliary = net.infer_type(data="float16")
    wide = [name for name, dtype in zip(net.list_arguments(), arguments) if dtype == np.float32]
    assert wide == ["norm_gamma", "norm_beta"]
    assert (outputs, auxiliary) == ([np.float16], [np.float32] * 2)


def test_a_very_deep_graph_needs_no_deep_stack():
    net = sym.var("x")
    for _ in range(20_000):
        net = sym.negative(net)
    assert sym.load_json(copy.deepcopy(net).tojson()).infer_shape(x=(2,))[1] == [(2,)]
