"""Seeded worlds, people, rendering and experts."""
