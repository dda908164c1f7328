# The benchmarks, none of which is built by default.
