"""Symbol JSON: every version opens, and we write what the original does."""

import json

import pytest

from support.compare import assert_close
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, classifier_symbol, noise
from support.oracle import original
from support.published import MODELS, needs_models


def attributed_symbol():
    with mx.AttrScope(ctx_group="left", __mood__='"calm"\n\\'):
        weight = mx.sym.var("w", shape=(4, 0), dtype="float16", lr_mult=2, init=mx.init.One())
        dense = mx.sym.FullyConnected(mx.sym.var("x"), weight, num_hidden=4, name="dense")
    halves = mx.sym.split(mx.sym.LeakyReLU(dense, act_type="prelu", name="act"), 2, name="halves")
    return mx.sym.Group([mx.sym.concat(halves[1], halves[0], name="joined"), halves[1], weight])


def saved_json(build, numpy):
    with mx.np_shape(numpy):
        return json.loads(build().tojson())


def meaning(graph):
    """Without two counts that no loader reads.

    Built with oneDNN, the original counts a hidden output of max pooling in `node_row_ptr`; and it
    keeps the version that a loaded input had, where we write 1 on each mutated one.
    """
    nodes = [{**node, "inputs": [at[:2] for at in node["inputs"]]} for node in graph["nodes"]]
    return {**graph, "nodes": nodes, "node_row_ptr": len(graph["node_row_ptr"])}


def resaved_json(text, numpy=False):
    return meaning(saved_json(lambda: mx.sym.load_json(text), numpy))


def normalised_symbol():
    return mx.sym.Dropout(mx.sym.BatchNorm(mx.sym.var("x"), name="norm"), name="drop")


@pytest.mark.original
@pytest.mark.parametrize("numpy", [False, True])
@pytest.mark.parametrize("build", [normalised_symbol, attributed_symbol])
def test_saved_json_equals_the_originals(build, numpy):
    assert saved_json(build, numpy) == original(saved_json, build, numpy)


@pytest.mark.parametrize("build", [classifier_symbol, attributed_symbol])
def test_json_round_trips(build):
    assert resaved_json(build().tojson()) == meaning(saved_json(build, numpy=False))


@pytest.mark.original
def test_a_saved_classifier_means_what_the_originals_does():
    theirs = original(saved_json, classifier_symbol, False)
    assert meaning(saved_json(classifier_symbol, False)) == meaning(theirs)


def old_json(version):
    """A graph as `version` would have written it, with something for each upgrade to do."""
    attrs = "param" if version is None else "attr" if version < 10000 else "attrs"
    statistics = [] if version is None else ["norm_moving_mean", "norm_moving_var"]
    variables = ["data", "norm_gamma", "norm_beta", *statistics]
    count, tail = len(variables), [] if version is None else [0]
    nodes = [{"op": "null", "name": name, "inputs": []} for name in variables]
    nodes[0][attrs] = {"lr_mult": "0.5", "__shape__": "(0, 3)"}
    nodes += [
        {
            "op": "BatchNorm",
            "name": "norm",
            attrs: {"eps": "0.001", "ctx_group": "one", "gamma_wd_mult": "0"},
            "inputs": [[at, 0, *tail] for at in range(count)],
        },
        {"op": "argmax", "name": "best", attrs: {"axis": "-1"}, "inputs": [[count, 0, *tail]]},
    ]
    graph = {"nodes": nodes, "arg_nodes": list(range(count)), "heads": [[count + 1, 0, *tail]]}
    if version is None:
        for node in nodes:
            node["backward_source_id"] = -1
    else:
        graph["attrs"] = {"mxnet_version": ["int", version]}
    return json.dumps(graph)


@pytest.mark.original
@pytest.mark.parametrize("numpy", [False, True])
@pytest.mark.parametrize("version", [None, 903, 904, 905, 1100, 10500])
def test_old_json_is_upgraded_as_in_the_original(version, numpy):
    text = old_json(version)
    assert resaved_json(text, numpy) == original(resaved_json, text, numpy)


@needs_models
@pytest.mark.original
@pytest.mark.parametrize(
    "name",
    [
        "apache-mxnet/save_000800.json",
        "multi-model-server/squeezenet_v1.1-symbol.json",
        "go-mxnet-predictor/go_test-symbol.json",
        "mobileface/MobileFace_Identification_V1-symbol.json",
        "sagemaker-inference/default-symbol.json",
        "lffd/plate_small-symbol.json",
    ],
)
def test_published_json(name):
    text = (MODELS / name).read_text()
    assert resaved_json(text) == original(resaved_json, text)


def test_json_cut_at_any_length_is_refused(tmp_path):
    whole, path = mx.sym.relu(mx.sym.var("x")).tojson().rstrip(), tmp_path / "cut.json"
    for length in range(len(whole)):
        path.write_text(whole[:length])
        with pytest.raises(MXNetError, match="cut.json"):
            mx.sym.load(str(path))


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("op", "NoSuchOperator", "NoSuchOperator"),
        ("inputs", [[7, 0, 0]], "7"),
        ("inputs", [[0, 5, 0]], "5"),
        ("inputs", [[1, 0, 0]], "act"),
        ("attrs", {"act_type": "mellow"}, "mellow"),
    ],
)
def test_a_damaged_node_is_refused(key, value, cause):
    graph = json.loads(mx.sym.Activation(mx.sym.var("x"), act_type="relu", name="act").tojson())
    graph["nodes"][1][key] = value
    with pytest.raises(MXNetError, match=cause):
        mx.sym.load_json(json.dumps(graph))


def export_model(prefix):
    net = classifier_block()
    net.hybridize()
    scores = net(nd.array(noise(2, 3, 8, 8))).asnumpy()
    net.export(prefix)
    return scores


def import_model(prefix):
    net = mx.gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")
    return net(nd.array(noise(2, 3, 8, 8))).asnumpy()


@pytest.mark.original
def test_the_original_runs_a_model_we_saved(tmp_path):
    scores = export_model(str(tmp_path / "net"))
    assert_close(original(import_model, str(tmp_path / "net")), scores)


@pytest.mark.original
def test_we_run_a_model_the_original_saved(tmp_path):
    scores = original(export_model, str(tmp_path / "net"))
    assert_close(import_model(str(tmp_path / "net")), scores)


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("(-1, np.int64(6))", "(-1, 6)"),
        ("((np.int32(1), 2), [np.float32(0.5), None], np.True_,)", "((1, 2), [0.5, None], True,)"),
        ("np.float64(-inf)", "-inf"),
        ("made by np.int64(6)", "made by np.int64(6)"),
        ("np.mean(x)", "np.mean(x)"),
    ],
)
def test_numpys_scalars_are_saved_as_plain_numbers(given, saved):
    text = mx.sym.var("x", __shape__=given).tojson()
    assert json.loads(text)["nodes"][0]["attrs"] == {"__shape__": saved}
    assert mx.sym.load_json(text.replace(saved, given)).tojson() == text


def test_a_parameter_is_made_plain_and_an_annotation_is_not():
    text = "(-1, np.int64(6))"
    symbol = mx.sym.reshape(mx.sym.var("x"), shape=text, attr={"__note__": text})
    for each in (symbol, mx.sym.load_json(symbol.tojson())):
        assert (each.attr("shape"), each.attr("__note__")) == ("(-1, 6)", text)


def expanding_json(kind):
    long, many = "x" * 1_000_000, 1_000_000
    node = {"op": "null", "name": long, "inputs": []}
    heads = [[0, 0]] * (100_000 if kind == "heads" else 1)
    if kind == "variables":
        node.update(op="add_n", name="sum", attrs={"num_args": str(many // 100), "__note__": long})
    elif kind == "outputs":
        node.update(op="SliceChannel", attrs={"num_outputs": str(many)})
    elif kind == "attributes":
        node.update(attrs={str(key): "" for key in range(100_000)})
    elif kind == "nested":
        split = {**node, "op": "SliceChannel", "name": "split", "attrs": {"num_outputs": str(many)}}
        inner = json.dumps({"nodes": [split], "arg_nodes": [], "heads": heads})
        node.update(op="_CachedOp", name="outer", attrs={"subgraph": inner})
    nodes = [node] * (1000 if kind == "nested" else 1)
    return json.dumps({"nodes": nodes, "arg_nodes": [], "heads": heads})


@pytest.mark.parametrize("kind", ["variables", "outputs", "heads", "attributes", "nested"])
def test_a_file_that_would_expand_without_end_is_refused(kind):
    with pytest.raises(MXNetError, match="times its size|more than .* inputs and outputs"):
        mx.sym.load_json(expanding_json(kind))
