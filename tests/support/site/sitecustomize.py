"""Python runs this at its start when the folder is on PYTHONPATH. It installs the checkout's mxrs
package for that process, so that every program that a test starts has the adapted frontend."""

import site
from pathlib import Path

site.addsitedir(str(Path(__file__).resolve().parents[3] / "bindings/python"))
