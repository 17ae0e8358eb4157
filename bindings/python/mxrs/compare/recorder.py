"""Records MXNet's answers for a saved model, to be checked by `python -m mxrs compare --check`."""

import os
import platform
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser, Namespace
from importlib.util import find_spec
from typing import Any

from . import Problem
from .options import add_model_options

FAILED = 2
ERROR = "Cannot compare: "


def parse_options() -> Namespace:
    parser = ArgumentParser(description=__doc__)
    add_model_options(parser)
    parser.add_argument("--gpu", action="store_true", help="run on the first GPU")
    parser.add_argument("--record", required=True, metavar="FILE", help="where the answers go")
    # The command uses these: to answer again what a recording asks, and to leave the nodes out.
    parser.add_argument("--replay", help=SUPPRESS)
    parser.add_argument("--on-mxrs", action="store_true", help=SUPPRESS)
    parser.add_argument("--without-nodes", action="store_true", help=SUPPRESS)
    options = parser.parse_args()
    if not options.symbol and not options.replay:
        parser.error("name the model's -symbol.json file")
    return options


def import_frontend(on_mxrs: bool) -> Any:
    """The original is the library that came with the frontend."""
    advice = "" if on_mxrs else ". The original needs an environment in which it works"
    try:
        spec = find_spec("mxnet")
        own = os.path.join(os.path.dirname(spec and spec.origin or "."), "libmxnet.so")
        if not on_mxrs and os.path.isfile(own):
            os.environ["MXNET_LIBRARY_PATH"] = own
        import mxnet
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise Problem(f"`import mxnet` fails in {sys.executable} ({reason}){advice}") from error
    if hasattr(mxnet.base._LIB, "mxrs_report") != on_mxrs:
        which = "not mxrs: see `python -m mxrs`" if on_mxrs else "mxrs, and not the original"
        raise Problem(f"{sys.executable} loads {mxnet.base._LIB._name}, which is {which}{advice}")
    return mxnet


def record(options: Namespace, scratch: str) -> None:
    if options.gpu:
        # TF32 rounds to three digits, which would hide any smaller difference.
        os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")
    mx = import_frontend(options.on_mxrs)
    from .answers import Run
    from .model import Model, explained
    from .recording import PARAMS, SYMBOL, reading, writing

    if options.gpu:
        with explained("there is no GPU to run on"):
            mx.nd.zeros(1, mx.gpu()).wait_to_read()
    with writing(options.record) as recording:
        if options.replay:
            with reading(options.replay) as asked:
                files = [name for name in (SYMBOL, PARAMS) if name in asked.file.namelist()]
                symbol, *params = (asked.file.extract(name, scratch) for name in files)
                model = Model(symbol, params[0] if params else None)
                inputs, drawn = dict(asked.arrays("inputs")), dict(asked.arrays("drawn"))
                options.gradients = "gradients" in asked.about["arrays"]
        else:
            model = Model(options.symbol, options.params)
            shapes = dict(options.shape)
            inputs, drawn = model.complete(shapes, options.inputs, options.random_weights)
            recording.add("inputs", inputs.items())
            recording.add("drawn", drawn.items())
            for name, path in {SYMBOL: options.symbol, PARAMS: options.params}.items():
                if path:
                    with open(path, "rb") as source:
                        recording.file.writestr(name, source.read())
        run = Run(model, {**inputs, **drawn}, mx.gpu() if options.gpu else mx.cpu())
        recording.about.update(
            precision=run.precision(),
            library="mxrs" if options.on_mxrs else f"MXNet {mx.__version__}",
            device="the GPU" if options.gpu else "the CPU",
            host=platform.node(),
            seconds={},
        )
        run.record_outputs(recording)
        if not options.without_nodes:
            run.record_nodes(recording)
        if options.gradients:
            run.record_gradients(recording, list(inputs))


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            record(options, scratch)
    except (Problem, OSError) as error:
        print(f"{ERROR}{error}", file=sys.stderr)
        sys.exit(FAILED)
    print(f"Recorded {options.record} ({os.path.getsize(options.record) / 1e6:.1f} MB).")
