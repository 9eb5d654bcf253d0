# SPDX-License-Identifier: GPL-2.0-or-later
"""Adds the settings to Processing's page of options. The provider runs this, and reads them."""

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsSettings
from qgis.PyQt.QtGui import QIcon

GROUP = "GPU filters"


class NamedChoice(Setting):
    """Stores the choice's text in place of its number, which QGIS 3.34 has no type for."""

    def read(self, qsettings: QgsSettings = None) -> None:
        self.value = (qsettings or QgsSettings()).value(self.qname, self.default)

    def save(self, qsettings: QgsSettings = None) -> None:
        (qsettings or QgsSettings()).setValue(self.qname, self.value)


def need_unit(text: str) -> None:
    """Processing's editor can't reopen a text that looks like a number."""
    if text.strip()[-1:].isdigit():
        raise ValueError("Give a unit, as in 500MB or 25%.")


ProcessingConfig.settingIcons[GROUP] = QIcon(":/gpufilter/icon.svg")
for setting in (
    NamedChoice(
        GROUP,
        "GPUFILTER_DEVICE",
        "Device (a GPU or the CPU)",
        "auto",
        valuetype=Setting.SELECTION,
        options=["auto", "cpu", "cuda", *(f"cuda:{index}" for index in range(1, 8))],
    ),
    Setting(
        GROUP,
        "GPUFILTER_GPU_MEMORY",
        "Most GPU memory to use, such as 500MB or 25%",
        "",
        valuetype=Setting.STRING,
        validator=need_unit,
        placeholder="Automatic",
    ),
):
    ProcessingConfig.addSetting(setting)
    setting.read()
