"""Times Kiln beside the array libraries that are installed. See `python3 -m bench.peers -h`."""
