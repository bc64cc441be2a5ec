"""The robot's own Wi-Fi network. With the server, this is installed apart as `ravqbot_wifi`."""

import json
from typing import Any

from network import WLAN

from ravqbot_shared.formats import PAGE_FILE, WIFI_FILE

from ..server import Server


def serve(channels: list[Any]) -> None:
    with open(WIFI_FILE) as stream:
        wifi = json.load(stream)
    radio: Any = WLAN(WLAN.IF_AP)  # type: ignore[attr-defined]
    # The network outlives a soft reset, and so phones stay on it. A new password comes with a new name.
    if not radio.active() or radio.config("ssid") != wifi["name"]:
        radio.active(True)  # an ESP32 takes no settings until then
        radio.config(ssid=wifi["name"], key=wifi["password"], security=getattr(radio, "SEC_WPA2", radio.SEC_WPA_WPA2))
        radio.active(False)  # and a Pico W acts on them only as it starts
        radio.active(True)
    radio.config(pm=radio.PM_NONE)
    channels.append(Server(channels, "0.0.0.0", 80, PAGE_FILE))
