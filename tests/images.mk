$(BUILD)/tests/kernels/print_symbols: %: %.o $(BUILD)/libxresolve.a
	$(LINK) $^ $(XR_LIBS) $(LDLIBS) -o $@

test-programs test-kernels: $(BUILD)/tests/kernels/print_symbols

-include $(BUILD)/tests/kernels/print_symbols.d
