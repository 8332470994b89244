# Kiln's build.
#
#     make           builds the libraries and the command, and installs nothing
#     make run       runs an example, after installing the system packages that it lacks
#     make test      runs the tests, likewise
#     make install   installs under PREFIX
#
# Every rules.mk in the tree is included. One may add prerequisites to `all`, `check`, `install`
# and `run-examples`, and set LDLIBS or CPPFLAGS for its own targets.

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
WARNINGS := -Wall -Wextra $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -I. -Iinclude

version_part = $(shell sed -n 's/^.define KILN_VERSION_$(1) //p' include/kiln/core.h)
MAJOR := $(call version_part,MAJOR)
VERSION := $(MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off \
	-ffunction-sections -fdata-sections -pthread $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections

# SPIRV-Tools is static C++. Its runtime is linked in too, so that it cannot clash with a driver's.
EMBEDDED_LIBRARIES := -lSPIRV-Tools -l:libstdc++.a
SYSTEM_LIBRARIES := -lOpenCL -ldl -lm -pthread
# A program must not export that runtime either: its `new` is Kiln's own (codegen/cpp_memory.h).
LIBRARIES := -Wl,--exclude-libs,libstdc++.a:libSPIRV-Tools.a \
	$(EMBEDDED_LIBRARIES) $(SYSTEM_LIBRARIES)
# Static, so that test programs can be copied to a machine that has a GPU and little else.
CHECK_LIBRARIES := -l:libcheck_pic.a -l:libsubunit.a -lrt

# $(call objects_in,FOLDERS): an object for every C file under the folders.
objects_in = $(patsubst %.c,$(BUILD)/objects/%.o, \
	$(sort $(if $(wildcard $(1)),$(shell find $(wildcard $(1)) -name '*.c'))))

LIBRARY_OBJECTS := $(call objects_in,support codegen kernels runtime jit library \
	frontends/formula frontends/npy)
COMMAND_OBJECTS := $(call objects_in,frontends/command)
TEST_SUPPORT_OBJECTS := $(call objects_in,test/support)
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/*_test.c))
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

# Python for the tests. A rule that uses it names $(VENV_READY) as a prerequisite.
VENV := build/venv
PYTHON ?= $(VENV)/bin/python
VENV_READY := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/ready)

.PHONY: all run test check check-programs check-values check-non-values clean examples run-examples test-programs
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/libkiln.so $(BUILD)/libkiln.a $(BUILD)/kiln

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/libkiln.so: $(LIBRARY_OBJECTS) packaging/exports.map
	$(LINK) -shared -Wl,-soname,libkiln.so.$(MAJOR) -Wl,--version-script,packaging/exports.map \
		-Wl,-Bsymbolic-functions $(LIBRARY_OBJECTS) $(LIBRARIES) -o $@
	ln -sf libkiln.so $@.$(MAJOR)

# The archive holds one object, in which every name but kiln_* is local, as in the shared library.
# objcopy cannot make a C++ "unique" symbol local until it has been made weak.
$(BUILD)/libkiln.a: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib -Wl,--force-group-allocation $^ $(EMBEDDED_LIBRARIES) -o $(BUILD)/kiln.o
	$(OBJCOPY) --wildcard --weaken-symbol='_Z*' $(BUILD)/kiln.o
	$(OBJCOPY) --wildcard --keep-global-symbol='kiln_*' $(BUILD)/kiln.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/kiln.o

$(BUILD)/kiln: $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) $(filter %.o,$^) $(LDLIBS) $(LIBRARIES) -o $@

$(BUILD)/examples/%: $(BUILD)/objects/examples/%.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(LDLIBS) $(LIBRARIES) -o $@

$(BUILD)/test/%_test: $(BUILD)/objects/test/%_test.o $(TEST_SUPPORT_OBJECTS) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(LDLIBS) $(CHECK_LIBRARIES) $(LIBRARIES) -o $@

include $(sort $(wildcard .ci/rules.mk */rules.mk */*/rules.mk))

examples: $(EXAMPLES)
test-programs: $(TEST_PROGRAMS)

run:
	@scripts/packages.sh build
	@$(MAKE) --no-print-directory -s -j$(JOBS) $(BUILD)/kiln $(BUILD)/examples/fusion
	@$(BUILD)/kiln devices >/dev/null 2>&1 || scripts/packages.sh device
	$(BUILD)/examples/fusion

test:
	@scripts/packages.sh build device test
	@$(MAKE) --no-print-directory -s -j$(JOBS) all test-programs $(VENV_READY)
	+@MAKE='$(MAKE)' scripts/run-checks.sh check

# The value suite runs unchanged on any device, in either language. These programs are no part of
# it: they choose their own devices, or need none.
NON_VALUE_TESTS += $(filter-out %/runtime_test,$(RUNTIME_TESTS)) $(BUILD)/test/ir_builder_test
NON_VALUE_TESTS += $(BUILD)/test/index_arithmetic_test
runs_of = $(patsubst $(BUILD)/test/%,run-%,$(1))

check: check-numpy-sample check-programs
check-programs: $(call runs_of,$(TEST_PROGRAMS))
check-values: $(call runs_of,$(filter-out $(NON_VALUE_TESTS),$(TEST_PROGRAMS)))
check-non-values: $(call runs_of,$(NON_VALUE_TESTS))

.PHONY: $(call runs_of,$(TEST_PROGRAMS))
$(call runs_of,$(TEST_PROGRAMS)): run-%: $(BUILD)/test/% | all
	KILN_BUILD=$(abspath $(BUILD)) timeout 900 $<

$(VENV)/ready: test/requirements.txt
	@echo "Installing these Python packages in $(VENV):" $$(cat $<)
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
