"""KernelBench: its problem modules, and the files that its scripts write."""
