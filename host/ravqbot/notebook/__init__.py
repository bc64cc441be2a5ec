"""What a script or a notebook uses beside `Simulation` and `Learner`."""
