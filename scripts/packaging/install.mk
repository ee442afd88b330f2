# Installing and packaging: see docs/install.md. The top Makefile includes this.

DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/sessiond
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
UNITDIR ?= $(PREFIX)/lib/systemd/system
SERVICE_OPTIONS ?=

.PHONY: deb test-package test-fresh

# The programs find each other in the folder that holds them. `install` replaces a file and does
# not write into it, so running programs go on.
install: all
	scripts/packaging/manuals $(BUILD) "$(DESTDIR)$(MANDIR)" "$(DOCDIR)"
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/libexec/sessiond" $(addprefix $(BUILD)/,$(PROGRAMS))
	test -d "$(DESTDIR)$(PREFIX)/bin" || install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf ../libexec/sessiond/sessionctl ../libexec/sessiond/sessiond "$(DESTDIR)$(PREFIX)/bin"
	install -D -m 644 cli/completion/sessionctl.bash "$(DESTDIR)$(BASHDIR)/sessionctl"
	install -D -m 644 cli/completion/sessionctl.zsh "$(DESTDIR)$(ZSHDIR)/_sessionctl"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" docs/*.md docs/*.png docs/*.svg docs/openapi.yaml
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" scripts/packaging/sessiond-sessions.service
	sed -e 's|@PREFIX@|$(PREFIX)|; s| @OPTIONS@|$(if $(SERVICE_OPTIONS), $(SERVICE_OPTIONS))|' \
		scripts/packaging/sessiond.service.in | \
		install -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/sessiond.service"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/sessionctl" "$(DESTDIR)$(PREFIX)/bin/sessiond" \
		"$(DESTDIR)$(BASHDIR)/sessionctl" "$(DESTDIR)$(ZSHDIR)/_sessionctl" \
		"$(DESTDIR)$(UNITDIR)/sessiond.service" "$(DESTDIR)$(UNITDIR)/sessiond-sessions.service" \
		$(foreach name,$(notdir $(wildcard docs/*.*)),"$(DESTDIR)$(DOCDIR)/$(name)") \
		$(foreach page,$(shell scripts/packaging/manuals --list),"$(DESTDIR)$(MANDIR)/$(page)")
	rm -rf "$(DESTDIR)$(PREFIX)/libexec/sessiond"
	test ! -d "$(DESTDIR)$(DOCDIR)" || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(DOCDIR)"

deb:
	scripts/packaging/make-deb $(VERSION) $(BUILD)/deb

test-package: deb
	scripts/install-packages testnet test
	BUILD=$(BUILD) TEST_FILE_TIMEOUT=3600 tests/integration/run tests/package/*.bats

test-fresh:
	tests/package/fresh-root
