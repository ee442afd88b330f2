# libsessiond and the helpers for bats. The top Makefile includes this.

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BATSDIR ?= $(PREFIX)/lib/bats

# The number changes when a program that was built against the last release would break.
SONAME := libsessiond.so.0
LIBRARY := libsessiond.so.$(VERSION)

.PHONY: install-clients uninstall-clients
all: $(BUILD)/$(LIBRARY)
install: install-clients
uninstall: uninstall-clients

LIBRARY_SOURCES := $(wildcard cli/library/*.c cli/client/*.c) cli/full/tls_openssl.c \
	$(addprefix runtime/base/,clock.c error.c file.c frame.c json.c text.c units.c unix_socket.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/pic/%.o) \
	$(if $(LLHTTP),$(addprefix $(BUILD)/pic/llhttp/,api.o http.o llhttp.o))

$(BUILD)/pic/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -fPIC $(WARNINGS) $(INSTRUMENT) -c -o $@ $<

$(BUILD)/pic/llhttp/%.o: $(LLHTTP_SOURCES)/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -fPIC $(INSTRUMENT) -c -o $@ $<

# clang leaves its sanitizers' symbols to the program.
$(BUILD)/$(LIBRARY): $(LIBRARY_OBJECTS) cli/library/sessiond.map
	$(LINK) -shared $(or $(INSTRUMENT),-z defs) -o $@ $(LIBRARY_OBJECTS) \
		-Wl,-soname,$(SONAME),--version-script,cli/library/sessiond.map \
		-ljansson -lssl -lcrypto -lm $(LLHTTP_LIBS)

install-clients: $(BUILD)/$(LIBRARY)
	install -D -m 644 $< "$(DESTDIR)$(LIBDIR)/$(LIBRARY)"
	ln -sf $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libsessiond.so"
	install -D -m 644 cli/library/sessiond.h "$(DESTDIR)$(INCLUDEDIR)/sessiond.h"
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		cli/library/sessiond.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/sessiond.pc"
	install -D -m 644 cli/bats/load.bash "$(DESTDIR)$(BATSDIR)/sessiond/load.bash"

uninstall-clients:
	rm -f $(foreach name,$(LIBRARY) $(SONAME) libsessiond.so pkgconfig/sessiond.pc, \
		"$(DESTDIR)$(LIBDIR)/$(name)") "$(DESTDIR)$(INCLUDEDIR)/sessiond.h"
	rm -rf "$(DESTDIR)$(BATSDIR)/sessiond"

-include $(wildcard $(LIBRARY_OBJECTS:.o=.d))
