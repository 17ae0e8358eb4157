"""Starting workers under MPI, and checking the weights that they end with."""

import shutil

from support.compare import assert_equal, error_relative_to_largest
from support.frontend import nd
from support.processes import command
from support.programs import run

ANYWHERE = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMP_NUM_THREADS": 1,
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_NET": "Socket",
}
# Debian installs the two side by side.
LAUNCHERS = list(filter(shutil.which, ["mpirun.openmpi", "mpirun.mpich"])) or ["mpirun"]


def launch_with(launcher, workers, *program, **options):
    return run(launcher, "-n", workers, *command(*program), **ANYWHERE, **options)


def assert_as_one_worker(together, alone, workers):
    results = sorted(alone.glob("*-0"))
    assert results
    for path in results:
        each = [nd.load(str(together / f"{path.name[:-1]}{rank}")) for rank in range(workers)]
        for name, want in nd.load(str(path)).items():
            assert error_relative_to_largest(each[0][name].asnumpy(), want.asnumpy()) < 1e-4
            for weights in each[1:]:
                assert_equal(weights[name], each[0][name])
