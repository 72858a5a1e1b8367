# `make` leaves build/xresolve, a thin command over the library in resolver/. The other targets are
# in fixtures/*.mk, tests/*.mk and scripts/packaging/packaging.mk.

BUILD ?= build
# Fixtures do not depend on how xresolve is compiled, so every BUILD shares them.
FIXTURES ?= build/fixtures
CFLAGS ?= -O2 -g

VERSION := $(shell sed -n 's/^.define XR_VERSION "\(.*\)"/\1/p' resolver/xresolve.h)
SONAME := libxresolve.so.0

XR_CPPFLAGS := -iquote resolver -iquote . -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
# One set of objects serves the command and both libraries.
XR_CFLAGS := -std=gnu11 -pthread -fPIC -fno-semantic-interposition -Wall -Wextra
XR_LIBS := -ldw -lelf -lz -ldeflate -lzstd -llzma -llz4 -lbz2 -lZydis -ljansson -lyaml -liberty
LINK = $(CC) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS)

CLI_SOURCES := $(wildcard resolver/cli/*.c)
LIB_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard arch/*.c arch/*/*.c resolver/*/*.c resolver/*/*/*.c))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)

all: $(BUILD)/xresolve $(BUILD)/libxresolve.a $(BUILD)/$(SONAME)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(XR_CPPFLAGS) $(CPPFLAGS) $(XR_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libxresolve.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/$(SONAME): $(LIB_OBJECTS) resolver/libxresolve.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,resolver/libxresolve.map \
		$(LIB_OBJECTS) $(XR_LIBS) $(LDLIBS) -o $@

# The command holds its own copy of the library: it starts sooner, and runs from the build folder.
$(BUILD)/xresolve: $(CLI_OBJECTS) $(BUILD)/libxresolve.a
	$(LINK) $^ $(XR_LIBS) $(LDLIBS) -o $@

fixtures:

print-compile-flags:
	@echo $(XR_CPPFLAGS) $(XR_CFLAGS) -idirafter resolver

clean:
	$(RM) -r $(BUILD)

-include $(CLI_OBJECTS:.o=.d) $(LIB_OBJECTS:.o=.d)
-include $(sort $(wildcard fixtures/*.mk tests/*.mk))
include scripts/packaging/packaging.mk

.PHONY: all fixtures print-compile-flags clean
.DELETE_ON_ERROR:
