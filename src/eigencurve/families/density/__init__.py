"""Distributions, as a location and the logarithm of their spread at each quantile."""
