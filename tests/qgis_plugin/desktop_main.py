"""The script for `qgis --code`. $SCENARIO names the function to play, with its module."""

import os
import pkgutil

from desktop_driver import play

play(pkgutil.resolve_name(os.environ["SCENARIO"]))
