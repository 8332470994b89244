# Until every function that the headers declare is defined.
$(BUILD)/kiln: LDLIBS += -no-pie -Wl,--unresolved-symbols=ignore-all
