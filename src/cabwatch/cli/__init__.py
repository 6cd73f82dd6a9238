"""The `cabwatch` command. Its modules import the library inside their functions, so that help is quick."""

import atexit
import gc
import sys

from cabwatch.errors import CabwatchError


def main() -> None:
    # Loading the libraries makes many objects that never die. Collecting them is a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from cabwatch.cli.app import app

    try:
        app()
    except (CabwatchError, OSError) as error:
        sys.exit(f"cabwatch: {error}")
