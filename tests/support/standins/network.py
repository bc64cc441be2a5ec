"""`network.WLAN` as an access point, after extmod/network_cyw43.c and ports/esp32/network_wlan.c.

This runs on MicroPython. `KIND` says whose habits it has.
"""

KIND = "cyw43"
state = {"active": False, "starts": 0, "on_air": None, "pm": None}
settings = {"ssid": "PICO1234", "key": "picoW123", "security": 0}


class WLAN:
    IF_AP = 1
    SEC_WPA_WPA2 = 4
    PM_NONE = 0

    def __init__(self, interface):
        assert interface == self.IF_AP
        if KIND == "esp32":
            self.SEC_WPA2 = 3

    def active(self, *value):
        if value and value[0] != state["active"]:
            state["active"] = value[0]
            state["starts"] += value[0]
            state["on_air"] = dict(settings) if value[0] else None
        return state["active"]

    def config(self, *asked, **given):
        if asked:
            return {"ssid": settings["ssid"]}[asked[0]]
        if KIND == "esp32" and not state["active"]:
            raise OSError("Wifi Invalid Mode")
        for name, value in given.items():
            if name not in ("ssid", "key", "security", "pm"):
                raise ValueError("unknown config param")
            (state if name == "pm" else settings)[name] = value
        if KIND == "esp32":
            state["on_air"] = dict(settings)
