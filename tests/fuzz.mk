# `make fuzz [FUZZ_SECONDS=600] [FUZZ_TARGETS='dwarf btf']`; docs/testing.md describes it.

FUZZ_SECONDS ?= 600
FUZZ_BUILD := build/fuzz
FUZZ_CFLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/libxresolve.a
	$(LINK) -fsanitize=fuzzer $^ $(XR_LIBS) $(LDLIBS) -o $@

fuzz: $(BUILD)/xresolve fixtures
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_BUILD)/fuzzer
	$(TEST_ENV) tests/fuzz/run $(FUZZ_BUILD)/fuzzer $(FUZZ_SECONDS) $(FUZZ_TARGETS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)

.PHONY: fuzz
