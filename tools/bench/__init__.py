"""Benchmarks against peers. Run `python -m tools.bench --help` from the top of the checkout."""
