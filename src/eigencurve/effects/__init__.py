"""Covariates in the mean: the effect of each along the grid, with a band and a test."""
