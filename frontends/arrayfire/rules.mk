# libaf, which stands in for ArrayFire's library. It lives in a folder of its own, for AF_PATH, so
# that it never replaces a real one: build/arrayfire here, and ARRAYFIRE_PREFIX once installed.

ARRAYFIRE_PREFIX ?= $(PREFIX)/lib/kiln/arrayfire

# One object in which only the ABI's names are global, so that it can be linked beside any other.
$(BUILD)/arrayfire.o: $(call objects_in,frontends/arrayfire)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libaf.so.3: $(BUILD)/arrayfire.o $(BUILD)/libkiln.so
	$(LINK) -shared -Wl,-soname,libaf.so.3 -Wl,-rpath,'$$ORIGIN' $< -L$(BUILD) -lkiln \
		$(SYSTEM_LIBRARIES) -o $@
	ln -sf libaf.so.3 $(BUILD)/libaf.so
	mkdir -p $(BUILD)/arrayfire/lib
	ln -sf ../../libaf.so ../../libaf.so.3 ../../libkiln.so.$(MAJOR) $(BUILD)/arrayfire/lib

all: $(BUILD)/libaf.so.3

.PHONY: install-arrayfire check-arrayfire check-arrayfire-level-zero

# The folder gets its own libkiln, so that it works wherever it is. A libaf that does not use
# libkiln is a real one.
install-arrayfire: $(BUILD)/libaf.so.3
	@for library in "$(DESTDIR)$(ARRAYFIRE_PREFIX)"/lib*/libaf*.so*; do \
		if [ -e "$$library" ] && ! grep -q libkiln "$$library"; then \
			echo "$$library belongs to ArrayFire: choose another ARRAYFIRE_PREFIX" >&2; exit 1; \
		fi; \
	done
	install -d "$(DESTDIR)$(ARRAYFIRE_PREFIX)/lib"
	install -m 755 $(BUILD)/libaf.so.3 $(BUILD)/libkiln.so.$(MAJOR) \
		"$(DESTDIR)$(ARRAYFIRE_PREFIX)/lib"
	ln -sf libaf.so.3 "$(DESTDIR)$(ARRAYFIRE_PREFIX)/lib/libaf.so"

install: install-arrayfire

# These need a Python that has NumPy, SciPy and PyPI's arrayfire.
ARRAYFIRE_TESTS = env AF_PATH=$(abspath $(BUILD))/arrayfire $(PYTHON) -m unittest discover \
	-s test/arrayfire -p '*_test.py'

check-arrayfire: $(BUILD)/libaf.so.3 $(BUILD)/kiln-bench $(VENV_READY)
	$(ARRAYFIRE_TESTS)
	$(BUILD)/kiln-bench arrayfire --quick --batches 1

check-arrayfire-level-zero: $(BUILD)/libaf.so.3 $(BUILD)/libze_test_driver.so $(VENV_READY)
	AF_TEST_BACKEND=8 scripts/level-zero.sh $(BUILD)/libze_test_driver.so \
		env -u KILN_DEVICE $(ARRAYFIRE_TESTS)
