# Programs that print what the library finds, for the kernel tests to compare with other tools.
PRINTERS := $(addprefix $(BUILD)/tests/kernels/,print_symbols print_flow)

$(PRINTERS): %: %.o $(BUILD)/libxresolve.a
	$(LINK) $^ $(XR_LIBS) $(LDLIBS) -o $@

test-programs test-kernels: $(PRINTERS)

-include $(PRINTERS:=.d)
