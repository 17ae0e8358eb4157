"""The original library, in a worker process: one process can load only one libmxnet.so.

`original(function, *arguments)` runs a module-level function there and returns its result.
"""

import os
import pickle
import subprocess
import sys
import traceback
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

ORIGINAL = Path(find_spec("mxnet").origin).with_name("libmxnet.so")


def why_absent():
    """The original may be installed and not load, as it does without libquadmath."""
    load = f"import ctypes; ctypes.CDLL({str(ORIGINAL)!r})"
    ended = subprocess.run([sys.executable, "-c", load], capture_output=True, text=True)
    if ended.returncode:
        return f"the original library does not load: {ended.stderr.rpartition('Error: ')[2]}"


class WorkerFailed(Exception):
    pass


class Oracle:
    def __init__(self, python=(sys.executable,), **environment):
        self.python = python
        self.environment = {"MXNET_LIBRARY_PATH": str(ORIGINAL), **environment}
        self.worker = None

    def __call__(self, function, *arguments):
        self.worker = self.worker or subprocess.Popen(
            [*self.python, "-m", __name__],
            cwd=Path(__file__).parents[1],
            env={k: v for k, v in {**os.environ, **self.environment}.items() if v is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        try:
            send((function, arguments), self.worker.stdin)
            failure, result = pickle.load(self.worker.stdout)
        except BaseException as error:
            self.stop()  # A late answer must not reach the next question.
            if isinstance(error, (EOFError, BrokenPipeError)):
                raise WorkerFailed("the worker crashed") from error
            raise
        if failure:
            raise WorkerFailed(failure)
        return result

    def stop(self):
        if self.worker:
            with self.worker, suppress(BrokenPipeError):
                self.worker.kill()
                self.worker.stdin.close()
            self.worker = None


# The original's own kernels define an operator: they cover every dtype and are shared with its
# GPU build. MKL-DNN's, which the wheel prefers for float32, differ from them at NaNs and ties.
original = Oracle(
    MXNET_MKLDNN_ENABLED="0",
    MXNET_SUBGRAPH_BACKEND="NONE",
    MXNET_STORAGE_FALLBACK_LOG_VERBOSE="0",
    OMP_NUM_THREADS="1",
)
original_as_shipped = Oracle(MXNET_MKLDNN_ENABLED="1", MXNET_SUBGRAPH_VERBOSE="0")


def in_new_process(function, *arguments, **environment):
    """Like `original`, on the library under test, in a process that then exits as usual.

    A variable that is None is unset.
    """
    process = Oracle(**{"MXNET_LIBRARY_PATH": os.environ["MXNET_LIBRARY_PATH"], **environment})
    try:
        result = process(function, *arguments)
        process.worker.stdin.close()
        assert process.worker.wait() == 0
        return result
    finally:
        process.stop()


def send(message, stream):
    stream.write(pickle.dumps(message))
    stream.flush()


def serve():
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            send((None, function(*arguments)), answers)
        except Exception:
            send((traceback.format_exc(), None), answers)


if __name__ == "__main__":
    serve()
