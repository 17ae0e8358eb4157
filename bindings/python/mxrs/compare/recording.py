"""A recording is a zip file of a model, its inputs, and one library's answers.

`about.json` lists the names of each group of arrays, which are stored as `GROUP/INDEX.npy`. The
model's own files are kept as they were, so that each library reads them itself.
"""

import json
import os
import zipfile
from contextlib import contextmanager
from typing import Any, Dict, Iterable, Iterator, List, Tuple

import numpy

from . import Problem

# An array of NumPy's or of MXNet's. Neither has type annotations in an old environment.
Array = Any

FORMAT = 1
SYMBOL, PARAMS = "model-symbol.json", "model.params"


class Recording:
    def __init__(self, file: zipfile.ZipFile, about: Dict[str, Any]) -> None:
        self.file, self.about = file, about

    def names(self, group: str) -> List[str]:
        return list(self.about["arrays"].get(group, []))

    def array(self, group: str, index: int) -> Array:
        with self.file.open(f"{group}/{index}.npy") as stream:
            return numpy.lib.format.read_array(stream)  # type: ignore[no-untyped-call, unused-ignore]

    def arrays(self, group: str) -> Iterator[Tuple[str, Array]]:
        return ((name, self.array(group, at)) for at, name in enumerate(self.names(group)))

    def add(self, group: str, arrays: Iterable[Tuple[str, Array]]) -> None:
        names = self.about["arrays"][group] = []
        for at, (name, array) in enumerate(arrays):
            with self.file.open(f"{group}/{at}.npy", "w", force_zip64=True) as stream:
                numpy.save(stream, array, allow_pickle=False)
            names.append(name)


@contextmanager
def reading(path: str) -> Iterator[Recording]:
    try:
        with zipfile.ZipFile(path) as file:
            if "about.json" not in file.namelist():
                raise Problem(f"{path} is not a recording: make one with --record")
            about = json.loads(file.read("about.json"))
            if about.get("format") != FORMAT:
                raise Problem(f"{path} is not a recording that this version of mxrs can read")
            yield Recording(file, about)
    except zipfile.BadZipFile as error:
        raise Problem(f"{path} is not a recording, or is damaged: {error}") from error


@contextmanager
def writing(path: str) -> Iterator[Recording]:
    """An earlier file of that name is replaced only by a whole recording."""
    partial = f"{path}.{os.getpid()}.partial"
    with zipfile.ZipFile(partial, "x") as file:
        try:
            recording = Recording(file, {"format": FORMAT, "arrays": {}})
            yield recording
            file.writestr("about.json", json.dumps(recording.about, indent=1))
            file.close()
            os.replace(partial, path)
        except BaseException:
            os.remove(partial)
            raise
