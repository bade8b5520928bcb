"""Timing a KernelBench-style module. `launch` starts `child` in a process of its own; only the child imports torch."""
