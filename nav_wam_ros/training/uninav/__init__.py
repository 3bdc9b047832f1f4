"""Training UniNav."""
