"""The Scala and Julia bindings. Their own tests get models and answers from Python."""

import numpy as np
import pytest
from bindings import generate, generate_operators

from support.frontend import mx, nd
from support.networks import classifier_block, classifier_symbol, noise, seeded_parameters
from support.programs import ROOT, run_julia, run_scala

OPTIMIZERS = {
    "sgd": {"learning_rate": 0.01, "wd": 0.1},
    "sgd-momentum": {"learning_rate": 0.01, "momentum": 0.9, "wd": 0.1},
    "adam": {"learning_rate": 0.01, "beta1": 0.8, "beta2": 0.9, "epsilon": 1e-3, "wd": 0.1},
}


def test_the_low_level_is_that_of_the_headers():
    for path, contents in generate.files().items():
        assert path.read_text() == contents, f"{path} is stale: run `make headers`"


def test_the_operators_are_those_of_the_registry():
    for path, contents in generate_operators.files().items():
        is_current = path.read_text("utf-8") == contents
        assert is_current, f"{path} is stale: run `make operators`"


@pytest.fixture
def models(tmp_path):
    """One that Gluon exported, and one that Module saved with its loss."""
    images, block = nd.array(noise(5, 3, 8, 8)), classifier_block()
    block.hybridize()
    nd.save(str(tmp_path / "gluon.params"), {"input": images, "output": block(images)})
    block.export(str(tmp_path / "gluon"))

    values = seeded_parameters(classifier_symbol(), images.shape)
    arrays = {name: nd.array(value) for name, value in values.items()}
    module = mx.mod.Module(classifier_symbol())
    module.bind([("data", images.shape)], [("softmax_label", (5,))], for_training=False)
    module.set_params(arrays, arrays, allow_extra=True)
    module.save_checkpoint(str(tmp_path / "module"), 0)
    nd.save(str(tmp_path / "module.params"), {"input": images, "output": module.predict(images)})

    (tmp_path / "rows.csv").write_text("".join(f"{row},{-row}\n" for row in range(5)))
    (tmp_path / "labels.csv").write_text("".join(f"{row * 10}\n" for row in range(5)))
    (tmp_path / "rows.libsvm").write_text("1 0:2\n0 2:3\n")
    return tmp_path


def assert_trained_as_gluon_trains(folder):
    """The bindings' tests take these same steps, and save each model under its optimiser's name."""
    images = nd.load(str(folder / "gluon.params"))["input"]
    for name, options in OPTIMIZERS.items():
        block = classifier_block()
        trainer = mx.gluon.Trainer(block.collect_params(), name.split("-")[0], options)
        for _ in range(3):
            with mx.autograd.record():
                loss = block(images).square().mean()
            loss.backward()
            trainer.step(1)
        _, weights, states = mx.model.load_checkpoint(str(folder / name), 3)
        assert len(states) == 2
        for key, parameter in block.collect_params().items():
            got = {**weights, **states}[key].asnumpy()
            np.testing.assert_allclose(got, parameter.data().asnumpy(), atol=1e-5, err_msg=key)


def test_scala(models):
    assert run_scala(ROOT / "bindings/scala/test/Tests.scala", models, models) == ""
    assert_trained_as_gluon_trains(models)


def test_julia(models):
    """Most of these lines run once, so compiling them would take nearly all the time."""
    assert "Pass" in run_julia("--compile=min", ROOT / "bindings/julia/test/runtests.jl", models)
    assert_trained_as_gluon_trains(models)
