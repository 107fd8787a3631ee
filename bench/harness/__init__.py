"""What the benchmarks and the tests share: starting servers, and generating data."""
