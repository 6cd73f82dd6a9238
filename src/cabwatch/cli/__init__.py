"""The `cabwatch` command. Its modules import the library inside their functions, so that help is quick."""

import sys

from cabwatch.errors import CabwatchError


def main() -> None:
    from cabwatch.cli.app import app

    try:
        app()
    except (CabwatchError, OSError) as error:
        sys.exit(f"cabwatch: {error}")
