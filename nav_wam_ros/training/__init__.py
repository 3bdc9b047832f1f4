"""Training of the policies."""
