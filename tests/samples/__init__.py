"""Sample calls of every operator, a module per family. Each module defines SAMPLES."""

import importlib
import pkgutil

SAMPLES = [
    sample
    for family in pkgutil.iter_modules(__path__)
    for sample in importlib.import_module(f"{__name__}.{family.name}").SAMPLES
]
