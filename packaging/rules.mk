# Installing, the source archive, and the check that a release's ABI is kept.

LIBDIR ?= $(PREFIX)/lib
ARCHIVE := $(BUILD)/kiln-$(VERSION).tar.gz
ABI_BASELINE := packaging/kiln.abi

# Outside /usr, programs that are built with pkg-config's flags find the library by themselves.
comma := ,
RUN_PATH = $(if $(filter /usr,$(PREFIX)),, -Wl$(comma)-rpath$(comma)$${libdir})

# $(call fill_in,NAME,FOLDER) installs packaging/NAME.in as FOLDER/NAME.
fill_in = sed -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@LIBDIR@|$(abspath $(LIBDIR))|' \
	-e 's|@VERSION@|$(VERSION)|' -e 's|@MAJOR@|$(MAJOR)|' -e 's|@RUN_PATH@|$(RUN_PATH)|' \
	-e 's|@SYSTEM_LIBRARIES@|$(SYSTEM_LIBRARIES)|' packaging/$(1).in | \
	install -D -m 644 /dev/stdin '$(DESTDIR)$(2)/$(1)'

.PHONY: install dist check-abi abi-baseline check-packaging

install: all
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include/kiln' include/kiln/*.h
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/kiln
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' frontends/command/kiln.1
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/doc/kiln' LICENSE
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libkiln.a
	install -m 755 $(BUILD)/libkiln.so '$(DESTDIR)$(LIBDIR)/libkiln.so.$(VERSION)'
	ln -sf libkiln.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/libkiln.so.$(MAJOR)'
	ln -sf libkiln.so.$(MAJOR) '$(DESTDIR)$(LIBDIR)/libkiln.so'
	$(call fill_in,kiln.pc,$(LIBDIR)/pkgconfig)
	$(call fill_in,kiln-static.pc,$(LIBDIR)/pkgconfig)
	$(call fill_in,KilnConfig.cmake,$(LIBDIR)/cmake/Kiln)
	$(call fill_in,KilnConfigVersion.cmake,$(LIBDIR)/cmake/Kiln)

# The latest commit.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=kiln-$(VERSION)/ --output=$(ARCHIVE) HEAD

check-packaging: dist
	test/packaging/check.sh $(ARCHIVE)

# The public functions, and the types that the public headers define. They are read from a build
# that is not optimised, in which every function keeps its own description.
$(BUILD)/kiln.abi: $(wildcard include/kiln/*.h) $(LIBRARY_OBJECTS:$(BUILD)/objects/%.o=%.c)
	$(MAKE) BUILD=$(BUILD)/abi CFLAGS='-O0 -g' $(BUILD)/abi/libkiln.so
	abidw --headers-dir include --drop-private-types --exported-interfaces-only --no-show-locs \
		--no-corpus-path --no-comp-dir-path --no-elf-needed --no-architecture \
		--drop-undefined-syms --type-id-style hash --out-file $@ $(BUILD)/abi/libkiln.so
	grep -q '<function-decl' $@

check-abi: $(BUILD)/kiln.abi
	abidiff --no-added-syms --suppressions packaging/opaque.ini $(ABI_BASELINE) $<

# At a release, so that what it adds is kept too; and when an options struct gains a field at its
# end, which abidiff cannot be told to allow without allowing every change to it.
abi-baseline: $(BUILD)/kiln.abi
	cp $< $(ABI_BASELINE)
