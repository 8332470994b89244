# Only a GPU without fused multiply-add passes vectors to PoCL's faulty sin, cos and tan.

.PHONY: check-vector-trigonometry
check: check-vector-trigonometry

check-vector-trigonometry: $(BUILD)/test/maths_test
	KILN_TARGET=gpu,no-fma CK_RUN_CASE=faults $<
