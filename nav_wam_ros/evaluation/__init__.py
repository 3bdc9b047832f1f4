"""Benchmarks of the policies."""
