"""Benchmarks of whole graphs, on real processes, with a stand-in for the robot."""
