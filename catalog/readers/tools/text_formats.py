from typing import Any

from catalog.readers.tools import cutlass, environments, gpumode, plain_table, profilers, triton

# These are recognised only to say why they hold no runs.
NO_RESULTS: list[Any] = [profilers, environments]
READERS: list[Any] = [cutlass, gpumode, plain_table, *NO_RESULTS, triton]
