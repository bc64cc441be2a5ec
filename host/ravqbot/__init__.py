"""Host tools for a robot that learns on its own microcontroller."""
