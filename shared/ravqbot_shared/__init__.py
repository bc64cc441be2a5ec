"""Logic that runs unchanged on MicroPython and CPython."""
