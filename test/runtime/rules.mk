# The runtime's own test programs. Those that use Level Zero choose the test driver themselves.

RUNTIME_TESTS := $(patsubst %,$(BUILD)/test/%_test,\
	runtime devices cache level_zero interop faults late_faults)

$(RUNTIME_TESTS): $(BUILD)/objects/test/runtime/probe.o | $(BUILD)/libze_test_driver.so

$(BUILD)/test/devices_test: | $(BUILD)/libno_platforms.so
$(BUILD)/libno_platforms.so: $(BUILD)/objects/test/runtime/no_platforms.o
	$(LINK) -shared $^ -o $@

$(BUILD)/test/every_skeleton: $(BUILD)/objects/test/runtime/every_skeleton.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARIES) -o $@

# Each function that injection.c wraps is one that the linker sends there.
WRAPPED := $(shell sed -nE 's/^WRAP[A-Z_]*[^A-Z_]([A-Za-z_]+).*/\1/p' test/runtime/injection.c)
INJECTED_TESTS := $(BUILD)/test/faults_test $(BUILD)/test/late_faults_test
$(INJECTED_TESTS): $(BUILD)/objects/test/runtime/injection.o
$(INJECTED_TESTS): private LDLIBS += $(WRAPPED:%=-Wl,--wrap=%)

.PHONY: run-example-clblast_interop
run-examples: run-example-clblast_interop
$(BUILD)/examples/clblast_interop: private LDLIBS += -lclblast
run-example-clblast_interop: $(BUILD)/examples/clblast_interop
	$<
