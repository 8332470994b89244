# Each example checks its own result, so running them is a test. `make run-examples` runs those in
# this folder, `make check-mpi` the one under mpi/, and `make check-tutorial` the tutorial's.

MPICC ?= mpicc
MPIRUN ?= mpirun

# Open MPI on one machine of any size, over shared memory and loopback only.
MPI_SETTINGS := OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo \
	OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm=isolated \
	OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none \
	OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

OWN_EXAMPLES := fusion black_scholes monte_carlo conjugate_gradient k_means lattice_boltzmann
EXAMPLE_RUNS := $(OWN_EXAMPLES:%=run-example-%)

.PHONY: check-mpi check-tutorial run-example-slope $(EXAMPLE_RUNS)
run-examples: run-example-slope $(EXAMPLE_RUNS)

$(EXAMPLE_RUNS): run-example-%: $(BUILD)/examples/%
	cd $(BUILD)/examples && ./$*

run-example-slope: $(BUILD)/examples/slope
	test "$$($<)" = "7.6811 14.1510"

$(BUILD)/examples/mpi/heat: examples/mpi/heat.c $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(MPICC) -std=c11 -Iinclude $(WARNINGS) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

check-mpi: $(BUILD)/examples/mpi/heat
	for ranks in 1 2 3; do \
		rm -f $<-$$ranks.npy && \
		$(MPI_SETTINGS) $(MPIRUN) -n $$ranks $< $<-$$ranks.npy && \
		cmp $<-1.npy $<-$$ranks.npy || exit 1; \
	done

# Each C block of the tutorial is a whole program, and the text block after it is its output.
TUTORIAL := $(BUILD)/tutorial
check-tutorial: docs/tutorial.md $(BUILD)/libkiln.so
	rm -rf $(TUTORIAL) && mkdir -p $(TUTORIAL)
	awk '/^```$$/ { file = "" } file { print > file } \
		/^```c$$/ { file = "$(TUTORIAL)/" ++count ".c" } \
		/^```text$$/ { file = "$(TUTORIAL)/" count ".expected" }' $<
	for source in $(TUTORIAL)/*.c; do \
		program=$${source%.c} && \
		$(CC) -std=c11 -Iinclude $(WARNINGS) -Werror $(CFLAGS) $(LDFLAGS) $$source \
			-L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -lkiln -o $$program && \
		$$program > $$program.output && \
		diff $$program.expected $$program.output || exit 1; \
	done
