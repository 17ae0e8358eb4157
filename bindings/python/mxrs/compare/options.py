"""The options that say what to run, which the recorder shares with the command."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import List, Tuple


def existing(path: str) -> str:
    if not os.path.isfile(path):
        raise ArgumentTypeError(f"{path} is not a file")
    return path


def named_shape(text: str) -> Tuple[str, Tuple[int, ...]]:
    match = re.fullmatch(r"(.+)=[(\[]?([1-9]\d*(?:[,x][1-9]\d*)*),?[)\]]?", text.replace(" ", ""))
    if not match:
        raise ArgumentTypeError(f"{text} is not a name and a shape, such as data=1,3,224,224")
    return match.group(1), tuple(map(int, re.findall(r"\d+", match.group(2))))


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("symbol", nargs="?", type=existing, help="the model's -symbol.json file")
    add("params", nargs="?", type=existing, help="its .params file")
    add("--random-weights", action="store_true", help="draw the weights that are missing")
    add(
        "--shape",
        action="append",
        default=[],
        type=named_shape,
        metavar="NAME=SIZES",
        help="a random input, such as data=1,3,224,224; repeat it for each",
    )
    add("--inputs", type=existing, metavar="NPZ", help="inputs by name, from numpy.savez")
    add("--gradients", action="store_true", help="take the gradients too")


def model_arguments(options: Namespace) -> List[str]:
    """Those options again, as a command line."""
    files = [path for path in (options.symbol, options.params) if path]
    flags = [f"--shape={name}={','.join(map(str, shape))}" for name, shape in options.shape]
    flags += [f"--inputs={options.inputs}"] * bool(options.inputs)
    flags += ["--random-weights"] * options.random_weights + ["--gradients"] * options.gradients
    return [*flags, "--", *files] if files else flags
