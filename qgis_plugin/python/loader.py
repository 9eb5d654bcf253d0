# SPDX-License-Identifier: GPL-2.0-or-later
"""The __init__.py of the ZIP: it loads the GDAL plugin and the provider that lie beside it."""

import configparser
import contextlib
import ctypes
import importlib
import os
import platform
import re
import shutil
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import Qgis, QgsMessageLog

FOLDER = Path(__file__).resolve().parent
GDAL_PLUGINS = FOLDER / "gdalplugins"
TITLE = "GPU filters"


def describe(system: str, qgis: str, gdal_release: str) -> str:
    """A build serves one release of QGIS, and one minor version of GDAL."""
    return f"QGIS {qgis} with GDAL {'.'.join(gdal_release.split('.')[:2])} on {system}"


def check_host() -> None:
    metadata = configparser.ConfigParser()
    metadata.read(FOLDER / "metadata.txt", encoding="utf-8")
    built_for = describe(*(metadata["build"][key] for key in ("system", "qgis", "gdal")))
    here = describe(
        f"{platform.system()} {platform.machine()}",
        Qgis.version().split("-")[0],
        gdal.VersionInfo("RELEASE_NAME"),
    )
    if here != built_for:
        raise OSError(f"this ZIP was built for {built_for}, but this is {here}")


def default_driver_folders() -> list[str]:
    """GDAL keeps its plugins beside its library, and has no call that says where that is."""
    folders = re.findall(r"(/.*)/libgdal\.so", Path("/proc/self/maps").read_text())
    return [f"{folder}/gdalplugins" for folder in sorted(set(folders))]


def load_gdal_plugin() -> None:
    if gdal.GetDriverByName("GPUFILTER") is not None:
        return
    ctypes.CDLL(str(GDAL_PLUGINS / "gdal_GPUFILTER.so")).GDALRegister_GPUFILTER()
    # The gdal: algorithms are child processes, which find the plugin by this variable. It replaces
    # GDAL's default folder, so that has to be listed too.
    known = gdal.GetConfigOption("GDAL_DRIVER_PATH")
    folders = [known] if known and known != "disable" else default_driver_folders()
    os.environ["GDAL_DRIVER_PATH"] = os.pathsep.join([str(GDAL_PLUGINS), *folders])
    gdal.AllRegister()  # moves our driver ahead of GDAL's own, so that it sees VRTs first


def detach_libraries() -> None:
    """QGIS's installer unpacks over the old files, which would crash the code that is loaded from
    them. It unloads the plugin first, so copies take their place then."""
    with contextlib.suppress(OSError):  # nor can the installer write to a read-only folder
        for library in list(FOLDER.rglob("*.so*")):
            os.replace(shutil.copy(library, library.with_name(f"copy-{os.getpid()}")), library)


class Plugin:
    def __init__(self, interface: Any) -> None:
        self.interface = interface
        self.library: ctypes.PyDLL | None = None

    def initProcessing(self) -> None:
        try:
            check_host()
            importlib.import_module("qgis.gui")  # the provider needs its library
            # PyDLL holds the interpreter's lock, as the provider calls back into Python.
            library = ctypes.PyDLL(str(FOLDER / "libprovider_gpufilter.so"))
            load_gdal_plugin()
        except OSError as error:
            message = f"The filters can't be loaded: {error}. Install a ZIP built for this QGIS."
            QgsMessageLog.logMessage(message, TITLE, Qgis.MessageLevel.Critical)
            if self.interface is not None:
                self.interface.messageBar().pushCritical(TITLE, message)
            return
        self.library = library
        library.gpufilter_load()

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.library is None:
            return
        self.library.gpufilter_unload()
        if self.interface is not None:
            detach_libraries()


def classFactory(interface: Any) -> Plugin:
    return Plugin(interface)
