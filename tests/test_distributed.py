"""Distributed stores, under each MPI that is installed. MXRS_WORKERS says how many train."""

import os
import sys
from functools import partial

import pytest

from support import distributed
from support.launching import ANYWHERE, LAUNCHERS, assert_as_one_worker, launch_with
from support.programs import run

WORKERS = int(os.environ.get("MXRS_WORKERS", 2))
CREATE = "import mxnet; print('workers:', mxnet.kv.create('dist_sync').num_workers)"


@pytest.fixture(params=LAUNCHERS)
def launch(request):
    return partial(launch_with, request.param)


def test_workers_train_as_one_would_on_the_whole_batch(launch, device, tmp_path):
    launch(WORKERS, distributed.train, device.device_type, str(tmp_path / "together"))
    distributed.train(device.device_type, tmp_path / "alone")
    assert_as_one_worker(tmp_path / "together", tmp_path / "alone", WORKERS)


@pytest.fixture
def through_nccl(launch):
    def start(*program):
        log = launch(2, distributed.on_gpus, *program, NCCL_DEBUG="INFO", NCCL_DEBUG_SUBSYS="COLL")
        if "NCCL is missing" in log:
            pytest.skip("NCCL is not installed")
        assert "AllReduce" in log and "without NCCL" not in log

    return start


@pytest.mark.gpu
def test_workers_train_through_nccl_as_one_would(through_nccl, tmp_path):
    through_nccl("train", "gpu", str(tmp_path / "together"))
    distributed.train("gpu", tmp_path / "alone")
    assert_as_one_worker(tmp_path / "together", tmp_path / "alone", 2)


@pytest.mark.gpu
@pytest.mark.parametrize("program", ["use_a_store", "push_during_the_backward_pass", "disagree"])
def test_a_store_works_through_nccl(through_nccl, program):
    through_nccl(program)


@pytest.mark.gpu
def test_nccl_sums_half_types_in_float32(launch):
    assert "without NCCL" not in launch(3, distributed.on_gpus, "sum_halves")


@pytest.mark.gpu
def test_a_sum_that_nccl_cannot_finish_is_an_error(launch):
    options = {"status": range(1, 256), "timeout": 100, "MXRS_KVSTORE_TIMEOUT": 15}
    log = launch(2, distributed.on_gpus, "lose_a_worker_during_a_sum", **options)
    assert "the sum was given up" in log, log


@pytest.mark.gpu
def test_workers_that_share_a_gpu_are_told_that_they_go_without_nccl(launch, tmp_path):
    log = launch(2, distributed.train, "gpu", str(tmp_path), ("store update",))
    assert log.count("travel through the host, without NCCL") == 1


def test_pushes_and_pulls(launch):
    assert launch(3, distributed.use_a_store).count("of 3 is done") == 3


def test_a_store_without_a_launcher_is_one_worker():
    distributed.use_a_store()


def test_workers_that_differ_are_told_how(launch):
    assert "worker 1 has ended" in launch(2, distributed.disagree)


@pytest.mark.long
def test_a_job_ends_with_its_worker_and_resumes(launch, tmp_path):
    checkpoints, kinds = tmp_path / "together/store update", ("store update",)
    checkpoints.mkdir(parents=True)
    launch(2, distributed.train_until_killed, str(checkpoints), status=range(1, 256), timeout=60)
    assert 0 < len(list(checkpoints.glob("*.params"))) < distributed.STEPS
    launch(2, distributed.train, "cpu", str(checkpoints.parent), kinds)
    distributed.train("cpu", tmp_path / "alone", kinds)
    assert_as_one_worker(tmp_path / "together", tmp_path / "alone", 2)


@pytest.mark.long
def test_a_job_ends_when_a_worker_is_stuck(launch):
    options = {"status": range(1, 256), "timeout": 60, "MXRS_KVSTORE_TIMEOUT": 1}
    assert "not answered for 1 s" in launch(2, distributed.wait_for_a_stuck_worker, **options)


@pytest.mark.parametrize(
    "variables, message",
    [
        ({"PMI_SIZE": 2, "MXRS_MPI_LIBRARY": "/absent.so"}, "missing (/absent.so not found)"),
        ({"DMLC_ROLE": "worker", "DMLC_NUM_WORKER": 2}, "mpirun -n N"),
    ],
)
def test_a_worker_never_goes_on_alone(variables, message):
    assert message in run(sys.executable, "-c", CREATE, status=[1], **variables)


@pytest.mark.skipif(len(LAUNCHERS) < 2, reason="it takes both Open MPI and MPICH")
def test_another_launchers_library_is_refused():
    options = {**ANYWHERE, "status": range(1, 256), "MXRS_MPI_LIBRARY": "libmpich.so.12"}
    assert "MPI sees 1" in run(LAUNCHERS[0], "-n", 2, sys.executable, "-c", CREATE, **options)


@pytest.mark.parametrize("role", ["server", "scheduler"])
def test_the_other_roles_of_mxnets_launcher_just_exit(role):
    assert run(sys.executable, "-c", CREATE, DMLC_ROLE=role, DMLC_NUM_WORKER=2) == ""
