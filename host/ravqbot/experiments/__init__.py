"""Comparisons over many seeds, and the classic experiments."""
