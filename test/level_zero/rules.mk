# Level Zero with no Intel GPU. scripts/level-zero.sh runs a command on the test driver.

ZE_TEST_DRIVER := $(BUILD)/libze_test_driver.so

$(ZE_TEST_DRIVER): $(call objects_in,test/level_zero)
	$(LINK) -shared $^ -lOpenCL -pthread -o $@

# A sample of the value suite on the test driver. .ci/run runs all of it.
LEVEL_ZERO_SAMPLE := $(patsubst %,level-zero-%_test,runtime scatter)
SIMULATIONS := simulate-tgllp simulate-pvc
GPU_SKELETONS := map permute tiles reduce rows scan segments search sort_merging sort_move matmul \
	scatter scatter_atomic scatter_local_sums transpose_in_place map_records map_table

.PHONY: check-level-zero check-intel-gpus check-ocloc $(LEVEL_ZERO_SAMPLE) $(SIMULATIONS)
check: check-level-zero check-intel-gpus
check-level-zero: $(LEVEL_ZERO_SAMPLE)
check-intel-gpus: $(SIMULATIONS) check-ocloc

$(LEVEL_ZERO_SAMPLE): level-zero-%: $(BUILD)/test/% $(ZE_TEST_DRIVER)
	scripts/level-zero.sh $(ZE_TEST_DRIVER) $<

# Intel's own driver builds and launches a kernel of every skeleton. tgllp has no float64.
$(SIMULATIONS): simulate-%: $(BUILD)/test/every_skeleton
	rm -rf $(BUILD)/$@
	KILN_DUMP=$(BUILD)/$@ scripts/level-zero.sh $* $<
	for name in $(GPU_SKELETONS); do \
		grep -qx "; Kiln kernel .*: $$name" $(BUILD)/$@/*.spvasm || \
			{ echo "every_skeleton.c no longer reaches $$name"; exit 1; }; \
	done

# dg2 has no float64 either, so it gets the modules that were made for tgllp.
check-ocloc: simulate-tgllp
	for module in $(BUILD)/$</*.spv; do \
		ocloc compile -q -spirv_input -device dg2 -file $$module -out_dir $(BUILD)/$</dg2 || \
			{ echo "ocloc rejects $$module"; exit 1; }; \
	done
