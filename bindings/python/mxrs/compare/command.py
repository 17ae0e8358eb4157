"""Runs a saved model on the original library and on mxrs, and compares their answers.

The exit status is 0 if they agree, 1 if they differ, and 2 if they could not be compared.
"""

from __future__ import annotations

import math
import os
import subprocess
import sys
import tempfile
import zipfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from . import Problem, report
from .differences import GRADIENT_TOLERANCE, OF_OUTPUTS
from .options import add_model_options, existing, model_arguments
from .recorder import ERROR, FAILED
from .recording import reading

RECORDER = ["__init__", "answers", "model", "options", "recorder", "recording"]
RECORDER_MAIN = f"""import sys
if sys.version_info < (3, 6):
    sys.stderr.write("{ERROR}the recorder needs Python 3.6 or later\\n")
    sys.exit({FAILED})
from mxrs_compare.recorder import main
main()
"""


def tolerance(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not a number from 0 up")
    return float(text)


def parse_options(arguments: list[str]) -> Namespace:
    parser = ArgumentParser("python -m mxrs compare", description=__doc__)
    add_model_options(parser)
    add = parser.add_argument
    add("--python", help="the Python of the environment that has the original (default: this one)")
    add("--gpu", action="store_true", help="run mxrs on a GPU, or with --record the original")
    add("--tolerance", type=tolerance, help="for outputs and nodes (default: by the precision)")
    add("--gradient-tolerance", type=tolerance, default=GRADIENT_TOLERANCE, metavar="TOLERANCE")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--record", metavar="FILE", help="only save the model and the original's answers")
    add("--check", type=existing, metavar="FILE", help="compare mxrs with such a recording")
    add("--recorder", metavar="FILE", help="write a program that records where mxrs is absent")
    options = parser.parse_intermixed_args(arguments)
    if options.check or options.recorder:
        if model_arguments(options) or options.python:
            parser.error("the model, its inputs and --gradients are chosen when recording")
    elif not options.symbol:
        parser.error("name the model's -symbol.json file, or a recording with --check")
    return options


def write_recorder(path: str) -> None:
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as application:
        application.writestr("__main__.py", RECORDER_MAIN)
        for name in RECORDER:
            application.write(Path(__file__).with_name(f"{name}.py"), f"mxrs_compare/{name}.py")


class Libraries:
    """Each method runs the recorder in a new process, and returns the recording's path."""

    def __init__(self, options: Namespace, scratch: str) -> None:
        self.options, self.scratch = options, scratch
        self.recorder = os.path.join(scratch, "record.pyz")
        write_recorder(self.recorder)

    def original(self, name: str, *arguments: str) -> str:
        return self.record("the original", self.options.python or sys.executable, name, *arguments)

    def mxrs(self, name: str, *arguments: str) -> str:
        flags = ["--on-mxrs", *["--gpu"] * self.options.gpu]
        return self.record("mxrs", sys.executable, name, *flags, *arguments)

    def record(self, library: str, python: str, name: str, *arguments: str) -> str:
        path = os.path.join(self.scratch, name)
        command = [python, self.recorder, f"--record={path}", *arguments]
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not ended.returncode:
            return path
        if ERROR in ended.stderr:
            reason = ended.stderr.rpartition(ERROR)[2].splitlines()[0]
            raise Problem(f"in {library}, {reason}")
        last_words = "\n".join(ended.stderr.splitlines()[-20:])
        raise Problem(f"{library} ended with status {ended.returncode} in {python}:\n{last_words}")


def agree(options: Namespace, libraries: Libraries) -> bool:
    """Every node's result takes much room, so they are recorded only to explain a difference."""
    asked = options.check or libraries.original(
        "original.zip", "--without-nodes", *model_arguments(options)
    )
    replay = f"--replay={asked}"
    with reading(asked) as theirs:
        measure = OF_OUTPUTS[theirs.about["precision"]]
        if options.tolerance is not None:
            measure = measure._replace(tolerance=options.tolerance)
        with reading(libraries.mxrs("mxrs.zip", "--without-nodes", replay)) as ours:
            report.print_heading(ours, theirs)
            verdicts = [report.outputs_agree(ours, theirs, measure)]
            if theirs.names("gradients"):
                verdicts.append(report.gradients_agree(ours, theirs, options.gradient_tolerance))
            report.print_times(ours, theirs)
        if not verdicts[0]:
            their_nodes = options.check or libraries.original("original-nodes.zip", replay)
            with reading(libraries.mxrs("nodes.zip", replay)) as ours, reading(
                their_nodes
            ) as nodes:
                report.print_first_node(ours, nodes, measure)
    print("\nThe two agree." if all(verdicts) else "\nThe two DIFFER.")
    return all(verdicts)


def run(options: Namespace, scratch: str) -> int:
    if options.recorder:
        write_recorder(options.recorder)
        print(f"On the old machine, run: python {Path(options.recorder).name} --help")
        return 0
    libraries = Libraries(options, scratch)
    if options.record:
        arguments = [*["--gpu"] * options.gpu, *model_arguments(options)]
        libraries.original(os.path.abspath(options.record), *arguments)
        print(f"To compare with it, run: python -m mxrs compare --check {options.record}")
        return 0
    return 0 if agree(options, libraries) else 1


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return run(options, scratch)
    except (Problem, OSError) as error:
        print(f"{ERROR}{error}", file=sys.stderr)
        return FAILED
