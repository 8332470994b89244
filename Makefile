# Kiln's build. `make` builds the libraries and the command, and installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -I. -Iinclude $(WARNINGS) \
	-fPIC -fvisibility=hidden -ffp-contract=off -ffunction-sections -pthread $(CPPFLAGS) $(CFLAGS) -MMD -MP

# SPIRV-Tools is static C++. Its runtime is linked in too, so that it cannot clash with a driver's.
LIBRARIES := -lSPIRV-Tools -l:libstdc++.a -lOpenCL -ldl -lm -pthread -Wl,--gc-sections

LIBRARY_FOLDERS := support codegen kernels runtime jit library frontends/formula frontends/npy
LIBRARY_SOURCES := $(sort $(shell find $(wildcard $(LIBRARY_FOLDERS)) -name '*.c'))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/objects/%.o)

.PHONY: all clean
all: $(BUILD)/libkiln.so

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/libkiln.so: $(LIBRARY_OBJECTS)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,--exclude-libs,ALL $^ $(LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
