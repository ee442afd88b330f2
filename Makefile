# make              the programs, in build/
# make SANITIZE=1   the same under ASan and UBSan, in build/asan/
# make install      honours PREFIX and DESTDIR
# make deb          the Debian packages, in build/deb/
# make test | test-NAME | lint | fuzz | bench     see docs/development.md

VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

ifdef FUZZ
BUILD ?= build/fuzz
CC := clang
INSTRUMENT := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
else ifdef SANITIZE
BUILD ?= build/asan
INSTRUMENT := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# ASan cannot be linked statically, so session-init gets UBSan alone.
INSTRUMENT_STATIC := -fsanitize=undefined -fsanitize-undefined-trap-on-error
else
BUILD ?= build
ifeq ($(lastword $(filter -O%,$(CFLAGS))),-O0)
$(warning CFLAGS has -O0, so this build is without FORTIFY_SOURCE; use -Og to keep it)
else
FORTIFY := -D_FORTIFY_SOURCE=$(if $(findstring _FORTIFY_SOURCE=3,$(CPPFLAGS) $(CFLAGS)),3,2)
endif
endif

# Without libFuzzer, a fuzz target only replays the inputs that it is given.
REPLAYER := $(if $(FUZZ),,$(BUILD)/obj/tests/fuzz/replay.o)

# Debian 12 ships llhttp only as sources; later releases have a library.
LLHTTP_SOURCES ?= /usr/share/llhttp
LLHTTP_INCLUDE ?= /usr/share/include/llhttp
ifeq ($(shell $(PKG_CONFIG) --exists libllhttp && echo yes),yes)
LLHTTP_LIBS := -lllhttp
else
LLHTTP_FLAGS := -isystem $(LLHTTP_INCLUDE) -DLLHTTP_STRICT_MODE=1
LLHTTP := $(BUILD)/obj/llhttp.a
endif

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wvla -Wundef -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wimplicit-fallthrough -Wno-unused-parameter
LANGUAGE := -std=gnu17 -I. -D_GNU_SOURCE -DVERSION='"$(VERSION)"' $(LLHTTP_FLAGS)

# The hardening follows the caller's flags, so that they cannot undo it. FORTIFY_SOURCE needs the -O.
BRANCHES_x86_64 := -fcf-protection=full
BRANCHES_aarch64 := -mbranch-protection=standard
HARDEN := -fPIE -fstack-protector-strong -fstack-clash-protection -U_FORTIFY_SOURCE $(FORTIFY) \
	$(BRANCHES_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
CALLER_FLAGS = $(foreach flag,$(CPPFLAGS) $(CFLAGS),$(if $(findstring _FORTIFY_SOURCE,$(flag)),,$(flag)))
COMPILE = $(CC) $(LANGUAGE) -O2 -ffunction-sections -MMD -MP $(CALLER_FLAGS) $(HARDEN)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now,-z,noexecstack,-z,text,--as-needed,--gc-sections
INPUTS = -Wl,--start-group $^ -Wl,--end-group
LIBS := -Wl,--start-group -ljansson -levent_core -lsqlite3 -lseccomp -lcap-ng -lnftnl -lmnl \
	-larchive -lz -lcurl -lcares -lldns -lssl -lcrypto -lidn2 -lyaml -lm $(LLHTTP_LIBS) -Wl,--end-group

# Each folder becomes one archive. An area names the folders that its program, unit tests
# (tests/unit/AREA) and fuzz targets (tests/fuzz/AREA) link.
AREA_base := runtime/base
AREA_policy := runtime/policy $(AREA_base)
AREA_confine := runtime/confine $(AREA_base)
AREA_init := runtime/init $(AREA_confine)
AREA_sandbox := runtime/sandbox runtime/policy $(AREA_confine)
AREA_snapshot := runtime/sandbox/snapshot $(AREA_sandbox)
AREA_images := images images/unpack $(AREA_confine)
AREA_restore := $(AREA_images) $(AREA_snapshot)
AREA_pull := images/pull images runtime/policy $(AREA_confine)
AREA_netns := netns runtime/policy $(AREA_confine)
AREA_gateway := netns/gateway $(AREA_netns)
AREA_inspector := netns/inspector $(AREA_gateway)
AREA_manager := runtime/manager runtime/sandbox runtime/init images netns/inspector $(AREA_netns)
AREA_fetch := runtime/manager/fetch $(AREA_confine)
AREA_api := runtime/api runtime/api/e2b $(AREA_manager)
AREA_front := runtime/api/front $(AREA_api)
AREA_cli := cli/full cli cli/subcommands cli/mcp cli/client $(AREA_policy)

objects = $(patsubst %.c,$(BUILD)/$(2)/%.o,$(filter-out %/main.c,$(wildcard $(1)/*.c)))
archives = $(patsubst %,$(BUILD)/obj/%.a,$(AREA_$(1))) $(LLHTTP)
binaries = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))

PROGRAMS := sessiond sessionctl sessionctl-full session-init session-gateway session-unpack \
	session-fetch session-front session-inspector session-pull session-snapshot

.PHONY: all unit fuzzers tools install uninstall clean test lint fuzz test-vm test-cluster bench cflags
.PHONY: test-protections test-faults test-kills test-soak
.SECONDEXPANSION:

# Naming these keeps make from taking them for intermediate files, which it deletes or skips.
SOURCES := $(shell find runtime images netns cli tests -name '*.c')
PARTS := $(SOURCES:.c=.o) $(patsubst %/,%.a,$(sort $(dir $(SOURCES))))
.parts: $(addprefix $(BUILD)/obj/,$(PARTS)) $(addprefix $(BUILD)/static/,$(PARTS))

all: $(addprefix $(BUILD)/,$(PROGRAMS))
unit: $(call binaries,tests/unit/*/*_test.c)
fuzzers: $(call binaries,tests/fuzz/*/*_fuzz.c)
tools: $(call binaries,tests/tools/*.c)

$(BUILD)/sessiond: $(BUILD)/obj/runtime/api/main.o $(call archives,api)
$(BUILD)/sessionctl-full: $(BUILD)/obj/cli/full/main.o $(call archives,cli)
$(BUILD)/session-gateway: $(BUILD)/obj/netns/gateway/main.o $(call archives,gateway)
$(BUILD)/session-front: $(BUILD)/obj/runtime/api/front/main.o $(call archives,front)
$(BUILD)/session-pull: $(BUILD)/obj/images/pull/main.o $(call archives,pull)
$(BUILD)/session-inspector: $(BUILD)/obj/netns/inspector/main.o $(call archives,inspector)
$(BUILD)/session-snapshot: $(BUILD)/obj/runtime/sandbox/snapshot/main.o $(call archives,snapshot)
$(BUILD)/session-fetch: $(BUILD)/obj/runtime/manager/fetch/main.o $(call archives,fetch)
$(BUILD)/session-unpack: $(BUILD)/obj/images/unpack/main.o $(call archives,images)
$(addprefix $(BUILD)/,$(filter-out session-init sessionctl,$(PROGRAMS))):
	$(LINK) -pie $(INSTRUMENT) -o $@ $(INPUTS) $(LIBS)

# What needs another library belongs in cli/full.
$(BUILD)/sessionctl: $(BUILD)/obj/cli/main.o $(call archives,cli)
	$(LINK) $(if $(INSTRUMENT),-pie $(INSTRUMENT),-static-pie) -o $@ $(INPUTS) -ljansson -lm

$(BUILD)/session-init: $(BUILD)/static/runtime/init/main.o $(BUILD)/static/runtime/init.a \
		$(BUILD)/static/runtime/base.a
	$(LINK) -static-pie -o $@ $^ -larchive

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $$(call archives,$$(*D))
	@mkdir -p $(@D)
	$(LINK) -pie $(INSTRUMENT) -o $@ $(INPUTS) -lcmocka $(LIBS)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(REPLAYER) $$(call archives,$$(*D))
	@mkdir -p $(@D)
	$(LINK) -pie $(INSTRUMENT) $(if $(FUZZ),-fsanitize=fuzzer) -o $@ $(INPUTS) $(LIBS)

# Test tools run inside sessions too, where there may be no C library.
$(BUILD)/tests/tools/%: $(BUILD)/static/tests/tools/%.o
	@mkdir -p $(@D)
	$(LINK) -static-pie -o $@ $^

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) $(INSTRUMENT) -c -o $@ $<

# The assembler reads these, so neither the compiler's list of dependencies nor ccache sees them.
$(BUILD)/obj/runtime/api/front/console_files.o: $(wildcard runtime/api/console/*)
$(BUILD)/obj/runtime/api/front/console_files.o: export CCACHE_DISABLE := 1

$(BUILD)/static/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) $(INSTRUMENT_STATIC) -c -o $@ $<

$(BUILD)/llhttp/%.o: $(LLHTTP_SOURCES)/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(INSTRUMENT) -c -o $@ $<

$(BUILD)/obj/llhttp.a: $(addprefix $(BUILD)/llhttp/,api.o http.o llhttp.o)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/%.a: $$(call objects,$$*,obj)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/static/%.a: $$(call objects,$$*,static)
	rm -f $@ && $(AR) rcs $@ $^

-include scripts/packaging/install.mk
-include cli/library/library.mk

clean:
	rm -rf $(BUILD)

test lint fuzz:
	scripts/$@

test-vm: all tools deb
	tests/vm/run

test-cluster: all
	scripts/install-packages testnet test cluster
	tests/lib/cache-cluster-tools
	BUILD=$(BUILD) TEST_FILE_TIMEOUT=900 tests/integration/run tests/cluster/*.bats

test-protections:
	scripts/install-packages build testnet test
	tests/protections/run

KILLS ?= 1000
SESSIONS ?= 50000
LOAD = BUILD=$(BUILD) TEST_FILE_TIMEOUT=86400 tests/integration/run

test-faults: all tools
	BUILD=$(BUILD) TEST_FILE_TIMEOUT=7200 tests/integration/run tests/faults/*.bats

test-kills: all
	KILLS=$(KILLS) $(LOAD) -f '^after each kill' tests/integration/load.bats

test-soak: all
	SESSIONS=$(SESSIONS) $(LOAD) -f '^a soak' tests/integration/load.bats

bench: all tools
	tests/bench/run

cflags:
	@echo $(LANGUAGE) $(WARNINGS)

-include $(shell find $(BUILD)/obj $(BUILD)/static -name '*.d' 2>/dev/null)
