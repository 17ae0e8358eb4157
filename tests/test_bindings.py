"""The Scala and Julia bindings. Their own tests get models and answers from Python."""

import pytest
from bindings import generate

from support.frontend import mx, nd
from support.networks import classifier_block, classifier_symbol, noise, seeded_parameters
from support.programs import ROOT, run_julia, run_scala


def test_the_low_level_is_that_of_the_headers():
    for path, contents in generate.files().items():
        assert path.read_text() == contents, f"{path} is stale: run `make headers`"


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
    return tmp_path


def test_scala(models):
    assert run_scala(ROOT / "bindings/scala/test/Tests.scala", models, models) == ""


def test_julia(models):
    assert "Pass" in run_julia(ROOT / "bindings/julia/test/runtests.jl", models)
