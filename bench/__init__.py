"""Benchmarks: `make bench`, or `python -m bench AREA`. docs/speed.md has the method and the figures."""
