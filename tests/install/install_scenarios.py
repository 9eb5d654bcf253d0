"""Played inside QGIS Desktop."""

from desktop_driver import wait_for
from qgis.utils import iface


def read_message_bar(findings):
    bar = iface.messageBar()
    (ours,) = wait_for(lambda: [item for item in bar.items() if item.title() == "GPU filters"])
    findings["message"] = ours.text()
