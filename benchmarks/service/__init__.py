"""Benchmarks of `nvr-plugin run`, and the real servers that they and the tests run it against."""
