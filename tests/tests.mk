# The test targets; docs/testing.md describes them.

# `make test ONLY='spec where'` runs tests/unit/test_NAME.c and tests/cli/NAME.bats for those names alone.
ONLY ?= *
UNIT_SOURCES := $(sort $(wildcard $(ONLY:%=tests/unit/test_%.c)))
CLI_TESTS := $(sort $(wildcard $(ONLY:%=tests/cli/%.bats)))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

# Debian's pytest belongs to Debian's Python, which need not be the first on PATH.
PYTEST ?= /usr/bin/python3 -m pytest
TOPICS ?= *

HOSTS ?= s390x armhf trixie backports
XRESOLVE ?= $(BUILD)/xresolve

TEST_ENV = XRESOLVE=$(abspath $(XRESOLVE)) XR_BUILD=$(abspath $(BUILD)) XR_FIXTURES=$(abspath $(FIXTURES))

$(UNIT_TESTS): %: %.o $(UNIT_HELPERS) $(BUILD)/libxresolve.a
	$(LINK) $^ $(XR_LIBS) -lcmocka $(LDLIBS) -o $@

test-programs: all $(UNIT_TESTS)

test: test-programs fixtures
	@$(TEST_ENV) tests/run $(UNIT_TESTS) $(CLI_TESTS)

test-kernels: $(BUILD)/xresolve fixtures
	$(TEST_ENV) $(PYTEST) $(sort $(wildcard $(TOPICS:%=tests/kernels/test_%.py))) -c tests/kernels/pytest.ini \
		$(KERNELS:%=--kernel=%) $(SEED:%=--seed=%) $(if $(QUICK),-m quick) $(PYTEST_FLAGS)

bench: $(BUILD)/xresolve
	$(TEST_ENV) scripts/bench $(BENCH_FLAGS)

test-races:
	$(MAKE) test-kernels TOPICS=threads BUILD=build/races CC=clang-19 CFLAGS='-O1 -g1 -fsanitize=thread'

test-hosts:
	for host in $(HOSTS); do tests/tools/test-host $$host || exit; done

-include $(wildcard $(BUILD)/tests/unit/*.d)

.PHONY: test-programs test test-kernels test-races test-hosts bench
