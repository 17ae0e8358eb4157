"""Turns one of MXNet's wheels into one for any platform and any version of its dependencies."""

from __future__ import annotations

import csv
import io
import re
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_STORED, ZipFile

TAG = "py3-none-any"
WHEEL = f"Wheel-Version: 1.0\nGenerator: mxrs\nRoot-Is-Purelib: true\nTag: {TAG}\n"
SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*$")


def repack(wheel: Path, folder: Path, keep_libraries: bool) -> str:
    """Writes the new wheel into the folder, and returns its version. That has a local label,
    which tells it from the published one, and which a requirement such as `==1.9.1` ignores."""
    published = wheel.name.split("-")[1]
    version = f"{published}+mxrs"
    info = f"mxnet-{version}.dist-info"
    record = io.StringIO()
    with ZipFile(wheel) as old, ZipFile(folder / f"mxnet-{version}-{TAG}.whl", "w") as new:
        for entry in old.infolist():
            name = entry.filename.replace(f"mxnet-{published}.", f"mxnet-{version}.", 1)
            is_unwanted = not keep_libraries and SHARED_LIBRARY.search(name)
            if is_unwanted or entry.is_dir() or name == f"{info}/RECORD":
                continue
            contents = WHEEL.encode() if name == f"{info}/WHEEL" else old.read(entry)
            if name == f"{info}/METADATA":
                contents = unpinned(contents.decode(), version).encode()
            entry.filename, entry.compress_type = name, ZIP_STORED
            new.writestr(entry, contents)
            digest = urlsafe_b64encode(sha256(contents).digest()).decode().rstrip("=")
            csv.writer(record).writerow([name, f"sha256={digest}", len(contents)])
        new.writestr(f"{info}/RECORD", f"{record.getvalue()}{info}/RECORD,,\r\n")
    return version


def unpinned(metadata: str, version: str) -> str:
    """The frontend's dependencies stay, without their versions: mxrs states those that work."""
    metadata = re.sub(r"(?m)^Version: \S+", f"Version: {version}", metadata, count=1)
    return re.sub(r"(?m)^(Requires-Dist: [\w.-]+)[^;\r\n]*", r"\1", metadata)
