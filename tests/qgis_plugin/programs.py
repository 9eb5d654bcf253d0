"""Starts QGIS's programs in a profile of their own, which keeps them off the network."""

import json
import os
import subprocess
from pathlib import Path

OFFLINE_SETTINGS = r"""
[core]
httpsfeedqgisorg\disabled=true
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
"""
SECONDS = 600  # only so that a hang ends


def mirror():
    """The prefix in the build that holds the provider."""
    return Path(os.environ["QGIS_PREFIX_PATH"])


class Profile:
    def __init__(self, folder, settings=""):
        self.root = Path(folder)
        self.folder = self.root / "profiles/default"
        (self.folder / "QGIS").mkdir(parents=True)
        (self.folder / "QGIS/QGIS3.ini").write_text(OFFLINE_SETTINGS + settings)
        (self.root / "tmp").mkdir(mode=0o700)
        (self.root / "processing").mkdir()  # Processing saves no option while this is missing
        self.environment = os.environ | {
            "HOME": str(self.root),
            "QGIS_CUSTOM_CONFIG_PATH": str(self.root),
            "TMPDIR": str(self.root / "tmp"),
            "XDG_RUNTIME_DIR": str(self.root / "tmp"),
            # Or Qt would look for a session's bus.
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }

    def without_the_build(self):
        """As on a machine that has only QGIS."""
        self.environment["QGIS_PREFIX_PATH"] = str((mirror() / "share").resolve().parent)
        del self.environment["GDAL_DRIVER_PATH"]
        return self

    def run(self, command, folder=None, **variables):
        return subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=self.environment | variables,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=SECONDS,
        )

    def qgis_process(self, *arguments):
        return self.run(["qgis_process", *arguments], QT_QPA_PLATFORM="offscreen")

    def play(self, folder, scenario, *arguments, **variables):
        """Has QGIS Desktop play `module.function` in that folder, and returns its findings."""
        here = Path(__file__).resolve().parent
        findings = folder / "findings.json"
        findings.unlink(missing_ok=True)
        display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x900x24 -dpi 96"]
        qgis = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", self.root]
        result = self.run(
            [*display, *qgis, "--code", here / "desktop_main.py", *arguments],
            folder,
            QT_QPA_PLATFORM="xcb",
            QT_FONT_DPI="96",  # Xvfb's is a little more, for which Qt would scale the map
            PYTHONPATH=os.pathsep.join([str(here), os.environ.get("PYTHONPATH", "")]),
            SCENARIO=scenario,
            **variables,
        )
        assert findings.exists(), result.stdout
        found = json.loads(findings.read_text())
        assert "failure" not in found, found["failure"]
        assert result.returncode == 0, result.stdout
        return found
