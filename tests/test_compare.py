"""`python -m mxrs compare`: its verdicts, its recordings and its messages."""

import json
import os
import sys
import zipfile

import numpy as np
import pytest
from mxrs.compare import Problem, command
from mxrs.compare.differences import OF_OUTPUTS, Difference, gradient_differences
from mxrs.compare.model import Model
from mxrs.compare.recording import SYMBOL, writing

from support.frontend import mx, nd
from support.networks import classifier_symbol, noise, seeded_parameters
from support.programs import run
from support.published import MODELS, input_shapes, needs_models

SHAPE = (4, 3, 8, 8)
INPUT = "--shape=data=4,3,8,8"


@pytest.fixture
def compare(capsys):
    def call(*arguments, status=0):
        try:
            ended = command.main(list(map(str, arguments)))
        except SystemExit as exit:
            ended = exit.code
        output = "".join(capsys.readouterr())
        assert ended == status, output
        return output

    return call


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The two files of a checkpoint."""
    folder = tmp_path_factory.mktemp("a model")
    values = seeded_parameters(classifier_symbol(), SHAPE)
    weights = {f"arg:{name}": nd.array(it) for name, it in values.items() if "label" not in name}
    classifier_symbol().save(str(folder / "net-symbol.json"))
    nd.save(str(folder / "net-0000.params"), weights)
    return str(folder / "net-symbol.json"), str(folder / "net-0000.params")


@pytest.fixture(scope="module")
def recording(saved, tmp_path_factory):
    """Made as on an old machine, by the recorder alone."""
    folder = tmp_path_factory.mktemp("old")
    run(sys.executable, "-m", "mxrs", "compare", "--recorder", "record.pyz", cwd=folder)
    np.savez(folder / "inputs.npz", data=noise(*SHAPE).astype("float64"))
    options = ["--inputs", "inputs.npz", "--gradients", "--record", "answers.zip"]
    run(sys.executable, "record.pyz", *saved, *options, cwd=folder)
    return folder / "answers.zip"


def with_activation(recording, activation, path):
    """mxrs is given another operator than the one that the original's answers came from."""
    with zipfile.ZipFile(recording) as source, zipfile.ZipFile(path, "w") as planted:
        graph = json.loads(source.read(SYMBOL))
        next(it for it in graph["nodes"] if it["name"] == "relu")["attrs"]["act_type"] = activation
        for name in source.namelist():
            planted.writestr(name, json.dumps(graph) if name == SYMBOL else source.read(name))
    return path


@pytest.mark.original
def test_a_recording_agrees(compare, recording, device):
    report = compare("--check", recording, *["--gpu"] * (device == mx.gpu()))
    assert f"mxrs on the {device.device_type.upper()} against MXNet 1.9.1 on the CPU" in report
    assert all(it in report for it in ["softmax_output", "conv_weight", "Prediction:", "Training:"])


@pytest.mark.original
def test_a_planted_difference_is_traced_to_its_node(compare, recording, tmp_path):
    planted = with_activation(recording, "softrelu", tmp_path / "planted.zip")
    report = compare("--check", planted, status=1)
    assert "The first node past the tolerance is relu (Activation)" in report
    compare("--check", planted, "--tolerance=100", "--gradient-tolerance=100")


@pytest.mark.original
def test_a_random_node_is_named(compare, tmp_path):
    hidden = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=50)
    mx.sym.Dropout(hidden, mode="always", name="drop").tanh().save(str(tmp_path / "net.json"))
    report = compare(tmp_path / "net.json", "--shape", "x=(2, 3)", "--random-weights", status=1)
    assert "The first node past the tolerance is drop (Dropout)" in report


@pytest.mark.original
def test_a_difference_in_gradients_alone(compare, tmp_path):
    """The original's gradient of `arccosh` below 1 is not NaN. Dropout must change nothing."""
    first = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=9, name="first")
    total = mx.sym.nansum((first.sigmoid() - 3).arccosh(), axis=1, keepdims=True) + 1
    last = mx.sym.FullyConnected(total, num_hidden=20, name="last")
    mx.sym.Dropout(last).save(str(tmp_path / "net.json"))
    options = ["--shape=x=2,3", "--random-weights", "--gradients", f"--python={sys.executable}"]
    report = compare(tmp_path / "net.json", *options, status=1)
    assert "2 of 4 gradients differ. The last in the graph is first_bias" in report
    assert "first node" not in report


@pytest.mark.parametrize("nudged, is_past", [(1.04, True), (1.06, False), (np.nan, True)])
def test_a_gradient_may_differ_as_far_as_rounding_moves_the_originals(nudged, is_past, tmp_path):
    with writing(tmp_path / "ours") as ours, writing(tmp_path / "theirs") as theirs:
        ours.add("gradients", [("weight", np.array([1.05]))])
        theirs.add("gradients", [("weight", np.array([1.0]))])
        theirs.add("nudged", [("weight", np.array([nudged]))])
        assert [row.is_past for row in gradient_differences(ours, theirs, 0.01)] == [is_past]


@pytest.mark.original
def test_a_failed_recording_leaves_the_earlier_one(compare, saved, tmp_path):
    (tmp_path / "answers.zip").write_text("earlier")
    wrong = "--shape=data=4,5,8,8"
    message = compare(*saved, wrong, "--record", tmp_path / "answers.zip", status=2)
    assert "does not take data of shape (4, 5, 8, 8): Error in operator conv" in message
    assert len(message.splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_original_that_does_not_load(compare, saved, tmp_path, monkeypatch):
    (tmp_path / "mxnet.py").write_text("raise OSError('libquadmath.so.0 is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "(OSError: libquadmath.so.0 is missing)" in compare(*saved, INPUT, status=2)


def test_mxrs_is_not_taken_for_the_original(compare, saved, tmp_path, monkeypatch):
    (tmp_path / "mxnet").mkdir()
    (tmp_path / "mxnet/__init__.py").write_text(
        f"import ctypes\nclass base: _LIB = ctypes.CDLL({os.environ['MXNET_LIBRARY_PATH']!r})"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "which is mxrs, and not the original" in compare(*saved, INPUT, status=2)


def test_bad_command_lines(compare, saved):
    for arguments, message in [
        ([], "name the model"),
        (["absent.json", INPUT], "absent.json is not a file"),
        ([*saved, "--shape=1,3"], "such as data=1,3,224,224"),
        ([*saved, INPUT, "--tolerance=nan"], "not a number"),
        ([*saved, INPUT, "--python=/absent/python"], "/absent/python"),
        (["--check", saved[1]], "is not a recording"),
        (["--check", saved[1], "--gradients"], "when recording"),
    ]:
        assert message in compare(*arguments, status=2)


def test_a_symbol_that_an_editor_has_saved_and_a_model_without_weights(tmp_path):
    (tmp_path / "net.json").write_text(mx.sym.var("x").tanh().tojson(), "utf-8-sig")
    nd.save(str(tmp_path / "net.params"), {})
    model = Model(str(tmp_path / "net.json"), str(tmp_path / "net.params"))
    assert (model.variables, model.weights) == (["x"], {})


def test_bad_models_and_inputs(saved, tmp_path):
    symbol, params = saved
    by_structure, words = str(tmp_path / "block.params"), str(tmp_path / "words.npz")
    nd.save(by_structure, {"0.weight": nd.ones(1)})
    np.savez(words, data=["a"])
    for files, shapes, inputs, message in [
        ((params, symbol), {}, None, "is not a symbol's JSON"),
        ((symbol, symbol), {}, None, "net-symbol.json does not load"),
        ((symbol, by_structure), {}, None, "holds 0.weight, but the model has data"),
        ((symbol, None), {"data": SHAPE}, None, "or use --random-weights"),
        (saved, {}, None, "no value for data"),
        (saved, {"image": SHAPE}, None, "no input image: it takes data"),
        (saved, {}, symbol, "is not a file of numbers"),
        (saved, {}, words, "not an array of real numbers"),
    ]:
        with pytest.raises(Problem, match=message):
            Model(*files).complete(shapes, inputs, draws_weights=False)


@pytest.mark.parametrize("dtype", ["float64", "float16", "uint8", "int64"])
@pytest.mark.parametrize(
    "save", [np.save, np.savez, lambda to, it: np.savez_compressed(to, data=it)]
)
def test_inputs_as_numpy_saves_them(saved, save, dtype, tmp_path):
    pixels = np.arange(np.prod(SHAPE)).reshape(SHAPE) % 256
    with open(tmp_path / "inputs", "wb") as file:
        save(file, pixels.astype(dtype))
    inputs, _ = Model(*saved).complete({}, str(tmp_path / "inputs"), draws_weights=False)
    assert inputs["data"].dtype == "float32" and (inputs["data"] == pixels).all()


@pytest.mark.parametrize(
    "got, want, is_past",
    [
        ([0.5, np.nan, -np.inf], [0.50001, np.nan, -np.inf], False),
        ([0.5, np.nan], [0.5, 1.5], True),
        ([0.5, np.inf], [0.5, -np.inf], True),
        ([-1e18, 0.5, 0.25], [-1e18, 0.51, 0.25], True),
        ([30001.0, 7.0], [30000.0, 7.0], True),
        ([0.0, 0.01], [0.0, 0.0], True),
        ([[0.5]], [0.5], True),
        ([], [], False),
    ],
)
def test_what_counts_as_a_difference(got, want, is_past):
    difference = Difference.between("x", np.array(got), np.array(want), OF_OUTPUTS["float32"])
    assert difference.is_past == is_past


@needs_models
@pytest.mark.long
@pytest.mark.original
@pytest.mark.parametrize(
    "name, has_wrong_fusion",
    [("mobileface/MobileFace_Identification_V1", False), ("lffd/plate_small", True)],
)
def test_published_models_with_their_weights(compare, name, has_wrong_fusion):
    shape = input_shapes()[f"{name}-symbol.json"]["data"]
    files = MODELS / f"{name}-symbol.json", MODELS / f"{name}-0000.params"
    report = compare(*files, f"--shape=data={shape}", "--gradients")
    assert ("MXNET_SUBGRAPH_BACKEND=NONE" in report) == has_wrong_fusion
