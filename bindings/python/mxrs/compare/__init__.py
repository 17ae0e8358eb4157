"""`python -m mxrs compare` runs a saved model on the original library and on mxrs.

One process can load only one library, so each is run by the recorder, in a process of its own. That
is a zip application of the modules in `command.RECORDER`. It also runs on old machines, so those
modules keep to Python 3.6 and import nothing else of mxrs.
"""


class Problem(Exception):
    """It keeps the comparison from being made. The text is for the user."""
