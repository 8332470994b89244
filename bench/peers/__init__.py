"""Times Kiln beside the array libraries that are installed. See `python3 -m bench.peers -h`."""

import os

# OpenBLAS's threads spin after each product, on cores that the next contender needs. It reads this
# as it loads: they sleep after 2^18 cycles.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
