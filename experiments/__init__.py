"""The five studies and the benchmarks: python -m experiments NAME."""
