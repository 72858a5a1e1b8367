# `make` leaves build/xresolve, a thin command over the library in resolver/.

BUILD ?= build
# Fixtures do not depend on how xresolve is compiled, so every BUILD shares them.
FIXTURES ?= build/fixtures
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra
XR_CPPFLAGS := -iquote resolver -iquote . -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
XR_CFLAGS := -std=gnu11 -pthread $(WARNINGS)
XR_LIBS := -ldw -lelf -lz -lzstd -llzma -llz4 -lZydis -ljansson -liberty

CLI_SOURCES := $(wildcard resolver/cli/*.c)
LIB_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard arch/*.c resolver/*/*.c))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)

all: $(BUILD)/xresolve

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(XR_CPPFLAGS) $(CPPFLAGS) $(XR_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libxresolve.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/xresolve: $(CLI_OBJECTS) $(BUILD)/libxresolve.a
	$(CC) $(XR_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(XR_LIBS) $(LDLIBS) -o $@

fixtures:

print-compile-flags:
	@echo $(XR_CPPFLAGS) $(XR_CFLAGS)

clean:
	$(RM) -r $(BUILD)

-include $(CLI_OBJECTS:.o=.d) $(LIB_OBJECTS:.o=.d)
-include $(wildcard fixtures/*.mk tests/*.mk)

.PHONY: all fixtures print-compile-flags clean
.DELETE_ON_ERROR:
