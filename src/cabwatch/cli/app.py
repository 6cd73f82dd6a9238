"""The whole command: every module of this package, loaded so that it registers its commands."""

import importlib
import pkgutil

import cabwatch.cli
from cabwatch.cli.groups import app

__all__ = ["app"]

for _module in pkgutil.iter_modules(cabwatch.cli.__path__):
    importlib.import_module(f"cabwatch.cli.{_module.name}")
