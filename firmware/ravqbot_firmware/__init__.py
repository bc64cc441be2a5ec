"""The robot's firmware. It runs only on MicroPython."""
