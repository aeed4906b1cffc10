"""Fits to subjects that were each seen a few times."""
