"""Cars, dogs and cats: `python -m benchmarks.objects`."""
