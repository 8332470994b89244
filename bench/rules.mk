# `make bench BENCH='sweep --quick'` and `make bench-peers PEERS='--only triad'` pass arguments on.

BENCH_OBJECTS := $(call objects_in,bench)

# The wrappers in heap.c count Kiln's allocations.
$(BUILD)/kiln-bench: $(BENCH_OBJECTS) $(BUILD)/arrayfire.o $(LIBRARY_OBJECTS)
	$(LINK) $(filter %.o,$^) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc \
		-Wl,--wrap=free $(LDLIBS) $(LIBRARIES) -o $@

.PHONY: bench bench-peers
bench: $(BUILD)/kiln-bench
	$< $(BENCH)

# The peers are those of the user's own Python.
bench-peers: PYTHON = python3
bench-peers: $(BUILD)/kiln-bench $(BUILD)/libkiln.so
	$(PYTHON) -m bench.peers --build $(BUILD) --json $(BUILD)/peers.json \
		--chart $(BUILD)/peers.svg $(PEERS)
