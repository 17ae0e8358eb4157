"""A save that is cut short leaves the previous file whole."""

import itertools
import os
import random
import resource
import signal
import time

import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.oracle import in_new_process
from support.processes import assert_works_in_a_child

KILLS = 100
SIZE = 1 << 18


def save_arrays(path, version):
    nd.save(path, [nd.full(SIZE, version)] * 4)


def version_of_arrays(path):
    arrays = nd.load(path)
    version = int(arrays[0][0].asscalar())
    assert_equal(nd.stack(*arrays), nd.full((4, SIZE), version))
    return version


def save_symbol(path, version):
    mx.sym.var(str(version), attr={"__filling__": "x" * 4 * SIZE}).save(path)


def version_of_symbol(path):
    return int(mx.sym.load(path).name)


FORMATS = pytest.mark.parametrize(
    "save, version_of", [(save_arrays, version_of_arrays), (save_symbol, version_of_symbol)]
)


def kill_while_saving(save, path, first):
    ready, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            for version in itertools.count(first):
                save(path, version)
                os.write(writing, b"!")
        finally:
            os._exit(1)
    os.close(writing)
    os.read(ready, 1)
    time.sleep(random.uniform(0, 0.02))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    os.close(ready)


def kill_many_saves(save, version_of, path):
    version = 0
    for _ in range(KILLS):
        kill_while_saving(save, path, version + 1)
        version, before = version_of(path), version
        assert version > before


@pytest.mark.long
@FORMATS
def test_a_kill_leaves_a_file_that_loads(tmp_path, save, version_of):
    """A process that holds every test is slow to fork."""
    in_new_process(kill_many_saves, save, version_of, str(tmp_path / "checkpoint"))


@FORMATS
def test_a_failed_save_changes_nothing(tmp_path, save, version_of):
    path, limits = str(tmp_path / "checkpoint"), resource.getrlimit(resource.RLIMIT_FSIZE)
    save(path, 1)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(path) - 1, limits[1]))
    try:
        with pytest.raises(MXNetError, match="cannot save .*checkpoint.*too large"):
            save(path, 2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert version_of(path) == 1 and os.listdir(tmp_path) == ["checkpoint"]


@pytest.mark.parametrize("save", [save_arrays, save_symbol])
def test_a_full_device_is_reported(save):
    with pytest.raises(MXNetError, match="/dev/full.*No space"):
        save("/dev/full", 1)


def test_an_array_that_failed_does_not_replace_a_checkpoint(tmp_path):
    path = str(tmp_path / "checkpoint")
    save_arrays(path, 1)
    with pytest.raises(IndexError, match="checkpoint': scatter_nd: an index"):
        nd.save(path, [nd.ones(2), nd.scatter_nd(nd.ones(1), nd.array([[9]]), shape=(2,))])
    assert version_of_arrays(path) == 1


def test_a_save_keeps_the_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    save_arrays(str(link), 3)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert version_of_arrays(str(target)) == 3


def test_a_save_through_a_link_to_nothing_makes_its_target(tmp_path):
    (tmp_path / "link").symlink_to("target")
    save_arrays(str(tmp_path / "link"), 3)
    assert (tmp_path / "link").is_symlink() and version_of_arrays(str(tmp_path / "target")) == 3


def test_a_read_only_file_is_not_replaced(tmp_path):
    def save_as_a_user():
        os.chdir(tmp_path)
        if os.getuid() == 0:
            os.setuid(65534)
        save_arrays("other", 2)
        with pytest.raises(MXNetError, match="'kept': Permission denied"):
            save_arrays("kept", 2)

    save_arrays(str(tmp_path / "kept"), 1)
    (tmp_path / "kept").chmod(0o444)
    tmp_path.chmod(0o777)
    assert_works_in_a_child(save_as_a_user)
    assert version_of_arrays(str(tmp_path / "kept")) == 1
