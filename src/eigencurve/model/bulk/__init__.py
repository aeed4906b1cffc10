"""The bulk of a sample: its usual curves without their bad cells, which others are held to."""
