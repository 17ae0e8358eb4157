"""Files that MXNet's users published. They sit beside the checkout, when they are there at all."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
MODELS = SHARED / "models"

needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason="../shared/models is absent")
