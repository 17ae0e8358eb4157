"""Whole models in int8: made here, made by the original, and published."""

import json
import logging

import numpy as np
import pytest

from support import registry
from support.compare import assert_close, assert_equal, distance
from support.frontend import MXNetError, mx, nd
from support.networks import branching_symbol, classifier_block, noise, seeded_parameters
from support.oracle import in_new_process, original_as_shipped
from support.published import MODELS, needs_models

sym, quantization = mx.sym, mx.contrib.quantization

# A few roundings to one part in 255 of a range, relative to the norm of the outputs.
QUANTIZATION_ERROR = 0.06
# How many times further from the floats our integers may be than the original's.
ALLOWANCE = 1.5


def attention_symbol():
    qkv = sym.FullyConnected(sym.var("data"), num_hidden=36, flatten=False, name="project")
    scores = sym.contrib.interleaved_matmul_selfatt_qk(qkv, heads=2, name="scores")
    weights = sym.softmax(scores, name="softmax")
    mixed = sym.contrib.interleaved_matmul_selfatt_valatt(qkv, weights, heads=2, name="mix")
    hidden = sym.FullyConnected(mixed, num_hidden=20, flatten=False, name="hidden")
    hidden = sym.LeakyReLU(hidden, act_type="gelu", name="gelu")
    return sym.FullyConnected(hidden, num_hidden=9, flatten=False, name="out")


def recurrent_symbol():
    data = sym.FullyConnected(sym.var("data"), num_hidden=8, flatten=False, name="project")
    outputs = sym.RNN(data, mode="lstm", state_size=6, num_layers=1, name="lstm")
    return sym.FullyConnected(outputs, num_hidden=4, flatten=False, name="out")


NETWORKS = {
    "branching": (branching_symbol, (4, 3, 12, 12)),
    "attention": (attention_symbol, (7, 3, 10)),
    "recurrent": (recurrent_symbol, (5, 3, 10)),
}


def predict(text, parameters, shape):
    symbol = sym.load_json(text)
    arrays = {name: nd.array(array, dtype=array.dtype) for name, array in parameters.items()}
    arrays["data"] = nd.array(noise(*shape))
    arguments, states = (
        [arrays[name] for name in names]
        for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
    )
    bound = symbol.bind(mx.current_context(), arguments, aux_states=states, grad_req="null")
    return bound.forward()[0].asnumpy()


def in_floats(network):
    make, shape = NETWORKS[network]
    return make().tojson(), seeded_parameters(make(), shape), shape


def in_integers(network, fused=True, **options):
    text, parameters, shape = in_floats(network)
    symbol = sym.load_json(text)
    arguments, states = (
        {name: nd.array(parameters[name]) for name in names if name != "data"}
        for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
    )
    quantize = quantization.quantize_model_mkldnn if fused else quantization.quantize_model
    symbol, arguments, states = quantize(
        *(symbol, arguments, states),
        label_names=None,
        calib_data=mx.io.NDArrayIter(noise(*shape), batch_size=shape[0]),
        ctx=mx.current_context() if not fused else mx.cpu(),
        logger=logging.getLogger(__name__),
        **{"calib_mode": "naive", "quantized_dtype": "auto", **options},
    )
    arrays = {name: array.asnumpy() for name, array in {**arguments, **states}.items()}
    return symbol.tojson(), arrays, shape


def quantized_with(network, options):
    return in_integers(network, **options)


def operators(text):
    return [node["op"] for node in json.loads(text)["nodes"] if node["op"] != "null"]


@pytest.mark.parametrize("calibration", ["none", "naive"])
@pytest.mark.parametrize("mode", ["smart", "full"])
@pytest.mark.parametrize("fused", [False, True], ids=["plain", "fused"])
@pytest.mark.parametrize("network", NETWORKS)
def test_integers_give_what_floats_do(network, fused, mode, calibration, device):
    model = in_integers(network, fused, calib_mode=calibration, quantize_mode=mode)
    assert not {"Convolution", "FullyConnected", "RNN"} & set(operators(model[0]))
    assert distance(predict(*model), predict(*in_floats(network))) < QUANTIZATION_ERROR


@pytest.mark.parametrize("calibration", ["naive", "entropy"])
def test_quantize_net(calibration):
    network, images = classifier_block(), nd.array(noise(16, 3, 24, 24))
    batches = mx.gluon.data.DataLoader(mx.gluon.data.ArrayDataset(images, images), batch_size=8)
    quantized = quantization.quantize_net_v2(network, calib_mode=calibration, calib_data=batches)
    quantized.hybridize()
    assert np.int8 in [parameter.dtype for parameter in quantized.collect_params().values()]
    assert distance(quantized(images).asnumpy(), network(images).asnumpy()) < QUANTIZATION_ERROR


def test_new_weights_are_quantised_again():
    text, parameters, shape = in_integers("branching")
    bound = sym.load_json(text).simple_bind(mx.cpu(), grad_req="null", data=shape)
    arrays = {**bound.arg_dict, **bound.aux_dict}
    for name, array in parameters.items():
        arrays[name][:] = array
    before = bound.forward(data=noise(*shape))[0].asnumpy()
    arrays["stem_weight"][:] = parameters["stem_weight"] = -parameters["stem_weight"]
    after = bound.forward()[0].asnumpy()
    assert_equal(after, predict(text, parameters, shape))
    assert distance(after, before) > QUANTIZATION_ERROR


def up_to(levels):
    """A range whose scale is a power of two, so that every order of computing is exact."""
    return {"min_calib_range": 0, "max_calib_range": levels * 64}


def shifted(F, y):
    return F.broadcast_sub(y, F.arange(70).reshape((1, 70, 1, 1)))


# What may follow a product, and be moved into its kernel. Each takes floats and an int8 array.
ENDINGS = {
    "scale and clamp": lambda F, y, _: (y.clip(-3000, 900) * -0.5).relu() * 3,
    "no scale": lambda F, y, _: y.relu() * 0,
    "bias after a clamp": lambda F, y, _: shifted(F, y.relu()),
    "int8 residual": lambda F, y, other: (shifted(F, y) + other.astype("float32") * 8) * 2,
    "float residual": lambda F, y, other: (other.astype("float32").abs() + y).relu(),
    "views": lambda F, y, other: y.swapaxes(1, 3).flatten() + other.flatten().astype("float32"),
    "to int8": lambda F, y, _: F.contrib.quantize_v2(y, **up_to(127.5))[0],
    "to uint8": lambda F, y, _: F.contrib.quantize_v2(y, out_type="uint8", **up_to(255.5))[0],
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_graph_gives_what_its_operators_do(ending, device):
    def compute(F, data, weight, other, end):
        options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 70, "no_bias": True}
        call = registry.invoke if F is nd else registry.compose
        sums = call("_contrib_quantized_conv", [data, weight, *[end] * 4], options)[0]
        return ENDINGS[ending](F, sums.astype("float32"), other)

    shapes = {"data": (2, 16, 30, 30), "weight": (70, 16, 3, 3), "other": (2, 70, 30, 30)}
    arrays = {name: nd.array(30 * noise(*shape), dtype="int8") for name, shape in shapes.items()}
    arrays["end"] = nd.ones(1)
    got = compute(sym, *map(sym.var, arrays)).eval(**arrays)[0]
    assert_equal(got, compute(nd, *arrays.values()))


def test_exclusions():
    text, _, _ = in_integers("branching", excluded_sym_names=["stem_norm"], quantize_mode="full")
    names = [node["name"] for node in json.loads(text)["nodes"]]
    assert "sg_mkldnn_conv_bn_act_0" in names
    text, _, _ = in_integers("branching", False, excluded_op_names=["FullyConnected"])
    assert "FullyConnected" in operators(text) and "Convolution" not in operators(text)


def structure(network, options):
    """Each operator of the quantised model, with its attributes and the names of its variables."""
    nodes = json.loads(in_integers(network, **options)[0])["nodes"]
    described = []
    for node in filter(lambda node: node["op"] != "null", nodes):
        attributes = node.get("attrs", {})
        ends = [float(attributes.pop(f"{end}_calib_range", "nan")) for end in ("min", "max")]
        inputs = [(nodes[at]["op"], output) for at, output, _ in node["inputs"]]
        variables = [nodes[at]["name"] for at, *_ in node["inputs"] if nodes[at]["op"] == "null"]
        name = node["name"] if node["op"] != "_contrib_quantize_v2" else ""
        described.append(((node["op"], name, attributes, inputs, variables), ends))
    return described


each_recipe = pytest.mark.parametrize(
    ("network", "options"),
    [
        ("branching", {"quantize_mode": "smart"}),
        ("branching", {"quantize_mode": "full", "quantize_granularity": "channel-wise"}),
        ("branching", {"calib_mode": "none"}),
        ("attention", {}),
        ("attention", {"quantize_granularity": "channel-wise"}),
    ],
    ids=str,
)


@pytest.mark.original
@each_recipe
def test_the_graph_is_the_originals(network, options):
    ours, theirs = structure(network, options), original_as_shipped(structure, network, options)
    assert [node for node, _ in ours] == [node for node, _ in theirs]
    assert_close(*(np.float32([ends for _, ends in nodes]) for nodes in (ours, theirs)))


@pytest.mark.original
@each_recipe
def test_each_library_runs_the_others_models(network, options, device):
    want = predict(*in_floats(network))
    for model in (
        quantized_with(network, options),
        original_as_shipped(quantized_with, network, options),
    ):
        theirs = distance(original_as_shipped(predict, *model), want)
        assert distance(predict(*model), want) < ALLOWANCE * theirs


@pytest.mark.parametrize("isa", ["avx2", "portable"])
def test_every_instruction_set_gives_the_same_integers(isa):
    model = in_integers("branching", quantize_mode="full")
    assert_equal(in_new_process(predict, *model, MXRS_CPU_ISA=isa), predict(*model))


def without_rounding(text):
    """A published graph in floats, clipped to each calibrated range."""
    graph, nodes, places = json.loads(text), [], []

    def add(operator, name, inputs, **rest):
        nodes.append({"op": operator, "name": name, "inputs": inputs, **rest})
        return [len(nodes) - 1, 0, 0]

    for node in graph["nodes"]:
        attributes = node.pop("attrs", {})
        ends = [float(attributes.pop(f"{end}_calib_range", "inf")) for end in ("min", "max")]
        attributes.pop("quantized", None)
        operator = node.pop("op").replace("_contrib_quantized_pooling", "Pooling")
        inputs = [places[at] for at, output, _ in node.pop("inputs") if output == 0]
        converts = operator in ("_contrib_quantize_v2", "_contrib_dequantize")
        place = inputs[0] if converts else add(operator, inputs=inputs, attrs=attributes, **node)
        if np.isfinite(reach := max(np.abs(ends))):
            bounds = {"a_min": str(-reach), "a_max": str(reach)}
            place = add("clip", f"{node['name']}_clip", [place], attrs=bounds)
        places.append(place)
    heads = [places[at] for at, *_ in graph["heads"]]
    return json.dumps({"nodes": nodes, "arg_nodes": [], "heads": heads, "attrs": graph["attrs"]})


@needs_models
@pytest.mark.original
@pytest.mark.parametrize("name", ["resnet50_v1", "mobilenet1.0", "fcn_resnet101_voc"])
def test_published_graph(name, device, record_property):
    """With seeded weights. The original runs what we saved again."""
    text = (MODELS / f"gluon-cv/{name}_int8-symbol.json").read_text()
    symbol, shape = sym.load_json(text), (1, 3, 224, 224)
    assert operators(symbol.tojson()) == operators(text)
    rest = seeded_parameters(symbol, shape), shape
    want = predict(without_rounding(text), *rest)
    ours = distance(predict(text, *rest), want)
    theirs = distance(original_as_shipped(predict, symbol.tojson(), *rest), want)
    record_property("distance from floats", f"{ours:.1e} (the original: {theirs:.1e})")
    assert ours < ALLOWANCE * theirs


@needs_models
@pytest.mark.original
def test_published_detector(device, record_property):
    """Rounding reorders detections, so their ranked scores are compared."""
    scores = sym.load(str(MODELS / "gluon-cv/ssd_300_vgg16_atrous_voc_int8-symbol.json"))[1]
    shape = (1, 3, 300, 300)
    model = scores.tojson(), seeded_parameters(scores, shape), shape
    error = distance(predict(*model), original_as_shipped(predict, *model))
    record_property("distance from the original's", f"{error:.1e}")
    # What rounding to 8 bits costs a deep network, as the test above measures it.
    assert error < 0.05


def test_a_signed_residual_leaves_a_uint8_result_its_whole_range(device):
    """The original stops at 127."""
    data = sym.var("data")
    layer = sym.Convolution(data, kernel=(1, 1), num_filter=1, no_bias=True, name="conv")
    symbol = sym.Activation(sym.elemwise_add(layer, data), act_type="relu")
    symbol, weights, _ = quantization.quantize_model_mkldnn(
        *(symbol, {"conv_weight": nd.ones((1, 1, 1, 1))}, {}),
        label_names=None,
        calib_mode="naive",
        calib_data=mx.io.NDArrayIter(noise(1, 1, 8, 8)),
        quantized_dtype="auto",
    )
    got = predict(symbol.tojson(), {"conv_weight": weights["conv_weight"].asnumpy()}, (1, 1, 8, 8))
    np.testing.assert_allclose(got, 2 * noise(1, 1, 8, 8).clip(0), atol=2 / 127)


def test_uint8_refuses_negative_data():
    with pytest.raises(MXNetError, match="_sg_mkldnn_conv.*negative range"):
        predict(*in_integers("branching", quantized_dtype="uint8"))


@pytest.mark.parametrize("option", ["quantized_dtype", "quantize_mode", "quantize_granularity"])
def test_unknown_options(option):
    with pytest.raises(MXNetError, match=f"{option} must be one of .*, not 'other'"):
        quantization._quantize_symbol(branching_symbol(), mx.cpu(), **{option: "other"})


def test_a_range_must_be_finite():
    symbol, _ = quantization._quantize_symbol(branching_symbol(), mx.cpu())
    with pytest.raises(MXNetError, match="range of 'data'.*not finite"):
        quantization._calibrate_quantized_sym(symbol, {"data": (0, float("inf"))})


@pytest.mark.parametrize(
    ("bins", "edges", "message"),
    [(300, 301, "odd number of bins"), (101, 102, "at least 255"), (301, 301, "302 hist_edges")],
)
def test_bad_histograms(bins, edges, message):
    with pytest.raises(MXNetError, match=f"calibrate_entropy.*{message}"):
        nd.contrib.calibrate_entropy(nd.ones(bins), nd.arange(edges))


@pytest.mark.parametrize("shape", [(0, 4), (2, 0)])
def test_empty_products(shape, device):
    with mx.np_shape():
        factors = [nd.zeros(size, dtype="int8") for size in (shape, (3, shape[1]))]
        inputs, options = [*factors, *[nd.ones(1)] * 4], {"num_hidden": 3, "no_bias": True}
        sums = registry.invoke("_contrib_quantized_fully_connected", inputs, options)[0]
        assert_equal(sums, np.zeros((shape[0], 3)))


def test_zeros_stay_zeros(device):
    quantized = nd.contrib.quantize_v2(nd.zeros((2, 3)))
    assert_equal(nd.contrib.dequantize(*quantized), np.zeros((2, 3)))
