# The checks that only .ci/run calls.

# ---- Every C file is clean under clang-tidy and the compiler's warnings ----

LINTED := $(shell find $(filter-out build% shared/,$(wildcard */)) -name '*.c')
LINT_FLAGS = $(LANGUAGE) $(CPPFLAGS) -Wall -Wextra -Werror \
	$(addprefix -isystem,$(shell mpicc --showme:incdirs))

.PHONY: lint $(LINTED:%=lint-%)
lint: $(LINTED:%=lint-%)

$(LINTED:%=lint-%): lint-%:
	$(CC) -fsyntax-only $(LINT_FLAGS) $*
	clang-tidy --quiet $* -- $(LINT_FLAGS) -fno-caret-diagnostics

# ---- ThreadSanitizer runs the tests that start threads ----

# faults_test only ever has one thread at work.
THREADED_TESTS := $(filter-out test/load_test.c test/faults_test.c, \
	$(shell grep -l pthread_create test/*_test.c))

# The rest of load_test is millions of steps on one thread.
.PHONY: check-threads
check-threads: $(BUILD)/test/load_test $(THREADED_TESTS:test/%.c=run-%)
	CK_RUN_CASE=threads $<

# It is too slow where lines are counted, so .ci/run runs it apart.
NON_VALUE_TESTS += $(BUILD)/test/load_test

# ---- Oclgrind runs a kernel of every skeleton, in a CPU's shape and in a GPU's ----

OCLGRIND_RUNS := check-oclgrind-cpu check-oclgrind-gpu

.PHONY: check-oclgrind $(OCLGRIND_RUNS)
check-oclgrind: $(OCLGRIND_RUNS)

# Oclgrind's exit status does not tell what it found, but its log does. It misreads vectors of bools
# once they are optimised, so that is off. Its check for unset values cannot follow a CPU's vectors.
check-oclgrind-gpu: OCLGRIND_FLAGS := --uninitialized
$(OCLGRIND_RUNS): check-oclgrind-%: $(BUILD)/test/every_skeleton
	rm -f $(BUILD)/$@.log
	KILN_CACHE_DIR= KILN_DEVICE=opencl:0 KILN_TARGET=$(filter gpu,$*) oclgrind --data-races \
		$(OCLGRIND_FLAGS) --build-options -cl-opt-disable --log $(BUILD)/$@.log $<
	head -n 60 $(BUILD)/$@.log
	test ! -s $(BUILD)/$@.log
