$(BUILD)/test/ir_test $(BUILD)/test/ir_builder_test $(BUILD)/test/ir_operations_test: \
	$(call objects_in,test/codegen)
