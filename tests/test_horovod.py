"""`horovod.mxnet`: its collectives, training, and how it is imported."""

import os
import sys

import horovod.mxnet as hvd
import pytest
from mxrs.horovod.job import Place

from support import horovod_jobs as jobs
from support.compare import assert_equal
from support.frontend import nd
from support.launching import LAUNCHERS, assert_as_one_worker, launch_with
from support.programs import run


def python(program, **options):
    return run(sys.executable, "-c", program, **options)


def launch(workers, device, *program):
    log = launch_with(LAUNCHERS[0], workers, jobs.on, device.device_type, *program)
    assert log.count(f"of {workers} is done") == workers


@pytest.fixture
def alone():
    hvd.init()
    yield
    hvd.shutdown()


def test_collectives(device):
    launch(3, device, "use_the_collectives")


def test_collectives_without_a_launcher(alone):
    assert (hvd.rank(), hvd.size()) == (0, 1)
    jobs.use_the_collectives()


def test_workers_train_as_one_would_on_the_whole_batch(alone, device, tmp_path):
    launch(2, device, "train", str(tmp_path / "together"))
    jobs.train(tmp_path / "alone", is_plain=True)
    assert_as_one_worker(tmp_path / "together", tmp_path / "alone", 2)


def test_places_on_several_hosts():
    places = [vars(Place(rank, [b"a", b"b", b"b", b"c", b"c"])) for rank in range(5)]
    columns = ["local_rank", "local_size", "cross_rank", "cross_size"]
    assert_equal(
        [[place[column] for place in places] for column in columns],
        [[0, 0, 1, 0, 1], [1, 2, 2, 2, 2], [0, 1, 0, 2, 1], [3, 3, 2, 3, 2]],
    )


def test_it_must_be_initialised():
    assert not hvd.is_initialized()
    with pytest.raises(ValueError, match=r"hvd.init\(\)"):
        hvd.allreduce(nd.ones(1))


def test_workers_that_mpi_has_not_started_do_not_go_on_alone(monkeypatch):
    monkeypatch.setenv("HOROVOD_SIZE", "2")
    with pytest.raises(RuntimeError, match="horovodrun --mpi"):
        hvd.init()


@pytest.mark.parametrize(
    "call, word",
    [
        (lambda: hvd.init(comm=[0]), "subsets"),
        (lambda: hvd.ProcessSet([0]), "subsets"),
        (lambda: hvd.allreduce(nd.ones(1), op=hvd.Adasum), "Adasum"),
        (lambda: hvd.start_timeline("trace.json"), "mx.profiler"),
    ],
)
def test_what_is_not_built_is_refused(alone, call, word):
    with pytest.raises(NotImplementedError, match=word):
        call()


def test_other_frameworks_do_not_find_a_horovod_that_is_not_installed():
    program = "import importlib.util as it; print(it.find_spec('horovod')); import horovod.torch"
    output = python(program, status=[1])
    assert "None\n" in output and "No module named 'horovod'" in output


def test_an_installed_horovod_keeps_all_but_its_mxnet(tmp_path):
    for module in ["", "torch", "mxnet"]:
        (tmp_path / "horovod" / module).mkdir()
        (tmp_path / "horovod" / module / "__init__.py").write_text("is_real = True")
    path = f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"
    program = """if True:
        import sys, horovod.torch
        assert horovod.is_real and horovod.torch.is_real and "mxnet" not in sys.modules
        import horovod.mxnet
        print(hasattr(horovod.mxnet, "is_real"))
    """
    assert python(program, PYTHONPATH=path).endswith("False\n")
    assert python(program, PYTHONPATH=path, MXRS_DISABLE=1).endswith("True\n")
