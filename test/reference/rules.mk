# The tests that compare Kiln with NumPy and SciPy. They run on the current device.
#
#   check-numpy-sample   each operation once, formulas, the command and a few random programs
#   check-numpy          each operation with each operand in every form, and more random programs
#   check-layouts        narrow elements, large arrays and past faults, for other kernel shapes
#   differential         random programs alone; DIFFERENTIAL passes options

PYTEST = KILN_BUILD=$(BUILD) $(PYTHON) -B -m pytest -q -p no:cacheprovider test/reference
REFERENCE_NEEDS = $(BUILD)/libkiln.so $(BUILD)/kiln $(BUILD)/libno_platforms.so $(VENV_READY)

.PHONY: check-numpy check-numpy-0 check-numpy-1 check-numpy-sample check-layouts differential

# Without Kiln's disk cache: to fill it, PoCL compiles every kernel again as the process ends.
check-numpy-sample: $(REFERENCE_NEEDS)
	KILN_CACHE_DIR= $(PYTEST) --sample

# In halves, for make -j.
check-numpy: check-numpy-0 check-numpy-1
check-numpy-0 check-numpy-1: check-numpy-%: $(REFERENCE_NEEDS)
	$(PYTEST) --shard $*/2

check-layouts: $(REFERENCE_NEEDS)
	$(PYTEST) -k "test_layouts or large_cases or test_found"

differential: $(REFERENCE_NEEDS)
	KILN_BUILD=$(BUILD) $(PYTHON) -B test/reference/differential.py $(DIFFERENTIAL)
