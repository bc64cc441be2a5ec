"""The virtual robot: an emulated Pico, wired to the simulated world."""
