"""Fills the fuzzers' corpora, from the samples and from the files that a run of tests has left.

python -m support.seeds FILES CORPORA
"""

import hashlib
import json
import sys
from pathlib import Path

from samples import SAMPLES
from support.frontend import mx
from support.harness import Case, input_names, symbol_of

TARGETS = {
    ".params": "params",
    ".json": "symbol",
    ".rec": "records",
    ".csv": "csv",
    ".svm": "libsvm",
}
LARGEST = 1 << 14


def seeds(folders):
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        if path.suffix in TARGETS and path.stat().st_size <= LARGEST:
            yield TARGETS[path.suffix], path.read_bytes()
    for number, sample in enumerate(SAMPLES):
        lines = [f"{key}={value}" for key, value in sample.parameters.items()]
        yield "parameters", "\n".join([sample.operator, *lines]).encode()
        if sample.symbolic:
            yield "symbol", with_shapes(Case(number, sample.dtypes[0])).encode()


def with_shapes(case):
    shapes = dict(zip(input_names(case.sample), (array.shape for array in case.inputs())))
    with mx.np_shape(case.sample.numpy):
        graph = json.loads(symbol_of(case.sample).tojson())
    for node in filter(lambda node: node["name"] in shapes, graph["nodes"]):
        node["attrs"] = {"__shape__": str(shapes[node["name"]])}
    return json.dumps(graph, separators=(",", ":"))


if __name__ == "__main__":
    files, corpora = map(Path, sys.argv[1:])
    for target, content in seeds([files, Path(__file__).parents[1] / "fixtures"]):
        (corpora / target).mkdir(parents=True, exist_ok=True)
        (corpora / target / hashlib.sha1(content).hexdigest()).write_bytes(content)
