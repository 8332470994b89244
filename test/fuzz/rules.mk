# make fuzz-formula, fuzz-npy or fuzz-cache: runs libFuzzer on one reader. They need clang.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
# Only PoCL is loaded: AddressSanitizer refuses the way that Intel's GPU driver opens libraries.
FUZZ_DRIVER ?= /etc/OpenCL/vendors/pocl.icd
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/%_fuzzer: $(BUILD)/objects/test/fuzz/%.o $(LIBRARY_OBJECTS)
	$(LINK) -fsanitize=fuzzer $^ $(LDLIBS) $(LIBRARIES) -o $@

$(BUILD)/formula_fuzzer: LDLIBS += -Wl,--wrap=evaluate,--wrap=kiln_eval_arrays,--wrap=node_buffer

.PHONY: fuzz-formula fuzz-npy fuzz-cache
fuzz-formula fuzz-npy fuzz-cache: fuzz-%:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_BUILD)/$*_fuzzer
	mkdir -p $(FUZZ_BUILD)/corpus/$*
	ZE_ENABLE_ALT_DRIVERS=/dev/null OCL_ICD_VENDORS=$(FUZZ_DRIVER) \
		LSAN_OPTIONS=suppressions=test/fuzz/leaks.txt $(FUZZ_BUILD)/$*_fuzzer \
		-max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=60 \
		-artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_BUILD)/corpus/$* test/fuzz/seeds/$*
