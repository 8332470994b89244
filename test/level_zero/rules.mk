# Level Zero with no Intel GPU. scripts/level-zero.sh runs a command on the test driver.

ZE_TEST_DRIVER := $(BUILD)/libze_test_driver.so

$(ZE_TEST_DRIVER): $(call objects_in,test/level_zero)
	$(LINK) -shared $^ -lOpenCL -pthread -o $@
