"""The nav-wam command."""
