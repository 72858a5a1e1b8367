# Installing and packaging; docs/installing.md describes the targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

PACKAGING := scripts/packaging

# MODE:SOURCE:DESTINATION
INSTALLED = \
	755:$(BUILD)/xresolve:$(BINDIR)/xresolve \
	644:$(BUILD)/$(SONAME):$(LIBDIR)/$(SONAME) \
	644:$(BUILD)/libxresolve.a:$(LIBDIR)/libxresolve.a \
	644:$(BUILD)/xresolve.pc:$(LIBDIR)/pkgconfig/xresolve.pc \
	644:resolver/xresolve.h:$(INCLUDEDIR)/xresolve.h \
	644:docs/xresolve.1:$(DATADIR)/man/man1/xresolve.1 \
	644:$(PACKAGING)/completion.bash:$(DATADIR)/bash-completion/completions/xresolve \
	644:$(PACKAGING)/completion.zsh:$(ZSHDIR)/_xresolve \
	$(foreach schema,$(wildcard docs/*.schema.json),644:$(schema):$(DATADIR)/doc/xresolve/$(notdir $(schema)))
field = $(word $1,$(subst :, ,$2))

define install_file
install -D -m $(call field,1,$1) $(call field,2,$1) "$(DESTDIR)$(call field,3,$1)"

endef

install: all
	$(RM) $(BUILD)/xresolve.pc
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(XR_LIBS)|' \
		$(PACKAGING)/xresolve.pc.in >$(BUILD)/xresolve.pc
	$(foreach file,$(INSTALLED),$(call install_file,$(file)))
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libxresolve.so"

uninstall:
	$(RM) $(foreach file,$(INSTALLED),"$(DESTDIR)$(call field,3,$(file))") "$(DESTDIR)$(LIBDIR)/libxresolve.so"

DEB_ROOT = $(BUILD)/deb/debian/xresolve
deb:
	@command -v dpkg-deb >/dev/null || { echo "make deb needs dpkg, and so Debian or a system like it" >&2; exit 1; }
	@scripts/install-packages --check build deb
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(PACKAGING)/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

# Debian has Zydis as a shared library only. Where libZydis.a exists, use `make static STATIC_ZYDIS=`.
STATIC_ZYDIS ?= $(BUILD)/zydis/libZydis.a
$(BUILD)/zydis/libZydis.a:
	CC='$(CC)' AR='$(AR)' $(PACKAGING)/build-zydis $(@D)

static: $(STATIC_ZYDIS)
	$(MAKE) $(BUILD)/static/xresolve BUILD=$(BUILD)/static CPPFLAGS='$(CPPFLAGS) -DXR_STATIC' \
		LDFLAGS='$(LDFLAGS) -static $(addprefix -L,$(dir $(STATIC_ZYDIS)))' \
		LDLIBS='-larchive $(XR_LIBS) $(LDLIBS)'

# The interface as last released. `make abi-record` takes in a deliberate, compatible addition.
ABI_RECORD := resolver/libxresolve.abi
$(BUILD)/libxresolve.abi: $(BUILD)/$(SONAME)
	abidw --header-file resolver/xresolve.h --drop-private-types --exported-interfaces-only \
		--drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs \
		--no-architecture --no-parameter-names --type-id-style hash --out-file $@ $<
	@grep -q "class-decl name='xr_opts'" $@ || { echo "$< has no debug information: add -g to CFLAGS" >&2; exit 1; }

abi-check: $(BUILD)/libxresolve.abi
	abidiff --no-added-syms $(ABI_RECORD) $<

abi-record: $(BUILD)/libxresolve.abi
	cp $< $(ABI_RECORD)

.PHONY: install uninstall deb static abi-check abi-record
