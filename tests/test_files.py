"""The .params and symbol JSON formats: every version opens, and we write what the original does."""

import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, classifier_symbol, noise
from support.oracle import original
from support.published import MODELS, needs_models

DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]  # by code
V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
VERSIONS = pytest.mark.parametrize("version", [None, V1, V2, V3], ids=["v0", "v1", "v2", "v3"])


def array_bytes(array, version, device=(1, 0)):
    if version is None:
        header = struct.pack(f"<I{array.ndim}I", array.ndim, *array.shape)
    else:
        header = struct.pack("<I", version) + (b"" if version == V1 else struct.pack("<i", 0))
        header += struct.pack(f"<i{array.ndim}q", array.ndim, *array.shape)
    return header + struct.pack("<3i", *device, DTYPES.index(array.dtype.name)) + array.tobytes()


def params_bytes(arrays, version, names=(), **options):
    body = b"".join(array_bytes(array, version, **options) for array in arrays)
    names = [struct.pack("<Q", len(name.encode())) + name.encode() for name in names]
    count = struct.pack("<Q", len(names))
    return struct.pack("<3Q", 0x112, 0, len(arrays)) + body + count + b"".join(names)


def arrays_for(version):
    arrays = [np.arange(6).reshape(2, 1, 3).astype(dtype) for dtype in DTYPES]
    return arrays + ([np.array(2.5), np.zeros((0, 3), "int32")] if version == V3 else [])


def load_arrays(path, numpy=False):
    with mx.np_shape(numpy):
        loaded = nd.load(str(path))
        items = loaded.items() if isinstance(loaded, dict) else enumerate(loaded)
        return {key: array.asnumpy() for key, array in items}


def assert_same_arrays(got, want):
    assert list(got) == list(want)
    for key in want:
        assert got[key].dtype == want[key].dtype
        assert_equal(got[key], want[key], str(key))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle 模型.params"


@VERSIONS
@pytest.mark.parametrize("named", [False, True])
def test_params_of_every_version_load(path, version, named):
    arrays = arrays_for(version)
    names = [f"arg:é{at}" for at in range(len(arrays))] if named else []
    path.write_bytes(params_bytes(arrays, version, names))
    want = dict(zip(names or range(len(arrays)), arrays))
    assert_same_arrays(load_arrays(path, numpy=version == V3), want)


@pytest.mark.parametrize("version", [V2, V3], ids=["v2", "v3"])
def test_saved_params_have_exactly_these_bytes(path, version):
    arrays = {f"w{at}": array for at, array in enumerate(arrays_for(version))}
    with mx.np_shape(version == V3):
        nd.save(str(path), {name: nd.array(a, dtype=a.dtype) for name, a in arrays.items()})
    assert path.read_bytes() == params_bytes(list(arrays.values()), version, list(arrays))


def test_a_view_saves_only_its_own_elements(path, device):
    nd.save(str(path), [nd.array(noise(5, 3))[1:3]])
    assert path.read_bytes() == params_bytes(
        [noise(5, 3)[1:3]], V2, device=(device.device_typeid, 0)
    )


def test_params_saved_from_a_gpu_load_anywhere(path):
    path.write_bytes(params_bytes([noise(3)], V2, device=(2, 0)))
    assert_equal(load_arrays(path)[0], noise(3))


def test_an_empty_list_round_trips(path):
    nd.save(str(path), [])
    assert path.read_bytes() == params_bytes([], V2)
    assert load_arrays(path) == {}


@pytest.mark.parametrize(("version", "numpy"), [(V3, False), (V2, True)])
def test_params_need_the_shape_semantics_they_were_saved_with(path, version, numpy):
    path.write_bytes(params_bytes([noise(3)], version))
    with pytest.raises(MXNetError, match=r"(?i)np.shape|numpy"):
        load_arrays(path, numpy)


@VERSIONS
def test_params_cut_at_any_length_are_refused(path, version):
    whole = params_bytes([noise(2, 3), noise(2)], version, ["w", "b"])
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(MXNetError, match=path.name):
            load_arrays(path, numpy=version == V3)


@pytest.mark.parametrize(
    ("offset", "layout", "value"),
    [
        pytest.param(0, "<Q", 0x113, id="magic"),
        pytest.param(16, "<Q", 2**60, id="array count"),
        pytest.param(28, "<i", 9, id="storage type"),
        pytest.param(32, "<i", 2**30, id="ndim"),
        pytest.param(36, "<q", 2**62, id="huge dimension"),
        pytest.param(36, "<q", -5, id="negative dimension"),
        pytest.param(52, "<i", 77, id="dtype"),
        pytest.param(68, "<Q", 2, id="name count"),
        pytest.param(76, "<Q", 2**60, id="name length"),
    ],
)
def test_damaged_params_are_refused(path, offset, layout, value):
    damaged = bytearray(params_bytes([noise(3)], V2, ["w"]))
    struct.pack_into(layout, damaged, offset, value)
    path.write_bytes(damaged)
    with pytest.raises(MXNetError, match=path.name):
        load_arrays(path)


def test_a_csr_array_without_an_indptr_cannot_claim_endless_rows(path):
    def saved_with(rows):
        empty, int64 = struct.pack("<iq", 1, 0), struct.pack("<i", 6)
        array = (
            struct.pack("<Ii", 0xF993FAC9, 2) + empty + struct.pack("<iqq3i", 2, rows, 3, 1, 0, 0)
        )
        Path(path).write_bytes(
            struct.pack("<3q", 0x112, 0, 1) + array + (int64 + empty) * 2 + bytes(8)
        )
        return str(path)

    assert_equal(nd.load(saved_with(2))[0], np.zeros((2, 3)))
    with pytest.raises(MXNetError, match="claim more than 16777216 rows"):
        nd.load(saved_with(2**30))


def test_a_missing_file_or_folder_is_named(tmp_path):
    missing = str(tmp_path / "absent" / "file")
    for action in (
        nd.load,
        mx.sym.load,
        mx.sym.var("x").save,
        lambda to: nd.save(to, [nd.ones(1)]),
    ):
        with pytest.raises(MXNetError, match="absent/file"):
            action(missing)


def test_arrays_and_symbols_pickle():
    assert_equal(pickle.loads(pickle.dumps(nd.array(noise(2, 3)))), noise(2, 3))
    assert pickle.loads(pickle.dumps(classifier_symbol())).tojson() == classifier_symbol().tojson()


@needs_models
@pytest.mark.original
@pytest.mark.parametrize(
    "name",
    [
        "apache-mxnet/legacy_ndarray.v0",
        "go-mxnet-predictor/go_test-0001.params",
        "sagemaker-inference/default-0000.params",
    ],
)
def test_published_params(name):
    assert_same_arrays(load_arrays(MODELS / name), original(load_arrays, MODELS / name))


# Symbols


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


# Whole models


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
