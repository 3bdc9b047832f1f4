"""Geometry, projection, control and safety. NumPy and OpenCV only; time is an argument."""
