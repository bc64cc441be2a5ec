"""Serve the teaching page on this computer, for a simulated robot or one on a cable."""
