"""The simulated world, and the robot that runs in it against the reference kernels."""
