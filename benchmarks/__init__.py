"""Measures the figures in docs/performance.md. Run it with `make bench`."""
