"""Joining the job, this worker's place in it, and what mxrs has of Horovod's options."""

from __future__ import annotations

import os
import socket
from typing import Callable, NoReturn

import mxnet as mx

from .store import STORE, gather_bytes

__all__ = [
    "ProcessSet",
    "add_process_set",
    "ccl_built",
    "cross_rank",
    "cross_size",
    "cuda_built",
    "ddl_built",
    "global_process_set",
    "gloo_built",
    "gloo_enabled",
    "init",
    "is_initialized",
    "local_rank",
    "local_size",
    "mpi_built",
    "mpi_enabled",
    "mpi_threads_supported",
    "nccl_built",
    "rank",
    "remove_process_set",
    "rocm_built",
    "shutdown",
    "size",
    "start_timeline",
    "stop_timeline",
]


class Place:
    """Local counts the workers on this host, and cross those with this local rank on any host."""

    def __init__(self, rank: int, hosts: list[bytes]) -> None:
        own = hosts[rank]
        self.rank, self.size = rank, len(hosts)
        self.local_rank, self.local_size = hosts[:rank].count(own), hosts.count(own)
        crossed = [host for host in dict.fromkeys(hosts) if hosts.count(host) > self.local_rank]
        self.cross_rank, self.cross_size = crossed.index(own), len(crossed)


_place: Place | None = None


def init(comm: object = None, process_sets: object = None) -> None:
    """Connects to the other workers. A process that no launcher has started is a job of one."""
    global _place
    if comm not in (None, []) or process_sets:
        raise NotImplementedError("hvd.init: mxrs has no subsets of workers: pass no arguments")
    if _place:
        return
    store = mx.kv.create(STORE)
    launched = int(os.environ.get("HOROVOD_SIZE", store.num_workers))
    if launched != store.num_workers:
        raise RuntimeError(
            f"hvd.init: horovodrun has started {launched} workers, but not through MPI: "
            "use `horovodrun --mpi` or `mpirun -n N`"
        )
    _place = Place(store.rank, gather_bytes(socket.gethostname().encode(), "hosts"))


def shutdown() -> None:
    """Finishes the queued work. The connection lasts until the process ends."""
    global _place
    mx.nd.waitall()
    _place = None


def is_initialized() -> bool:
    return _place is not None


def place() -> Place:
    if not _place:
        raise ValueError("call hvd.init() first")
    return _place


def rank() -> int:
    return place().rank


def size() -> int:
    return place().size


def local_rank() -> int:
    return place().local_rank


def local_size() -> int:
    return place().local_size


def cross_rank() -> int:
    return place().cross_rank


def cross_size() -> int:
    return place().cross_size


class ProcessSet:
    """The only one is `global_process_set`, which holds every worker."""

    process_set_id = 0
    rank, size = staticmethod(rank), staticmethod(size)

    def __init__(self, *_: object) -> None:
        raise NotImplementedError("hvd.ProcessSet: mxrs has no subsets of workers")

    @property
    def ranks(self) -> list[int]:
        return list(range(size()))

    def included(self) -> bool:
        return True


global_process_set = object.__new__(ProcessSet)


def refused(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"hvd.{name}: {reason}")

    return refuse


add_process_set = refused("add_process_set", "mxrs has no subsets of workers")
remove_process_set = refused("remove_process_set", "mxrs has no subsets of workers")
start_timeline = refused("start_timeline", "mxrs has no timeline: use mx.profiler")
stop_timeline = refused("stop_timeline", "mxrs has no timeline: use mx.profiler")


def present() -> bool:
    return True


def absent() -> bool:
    return False


mpi_built = mpi_enabled = nccl_built = cuda_built = present
# The library starts MPI for one thread at a time.
mpi_threads_supported = gloo_built = gloo_enabled = ddl_built = ccl_built = rocm_built = absent
