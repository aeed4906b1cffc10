"""Fits to curves that share a grid."""
