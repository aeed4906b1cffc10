"""Simulations with a known truth, and error measures that use NumPy alone."""
