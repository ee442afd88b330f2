# The checks that guard everything else must be able to fail.
# Plain build only: it runs none of the programs.

load ../lib/harness

setup_file() { :; }

CHECKS=(layout links format shell python mypy tidy) # the others need the npm packages, or all tests

# A small tree that passes every check, with the real scripts in it.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p scripts runtime/{base,policy,manager} cli netns/gateway
	cp "$REPO"/scripts/{lint,check-layout,check-links,install-packages,packages.txt} scripts
	cp "$REPO"/{Makefile,.clang-format,.clang-tidy} .
	touch runtime/base/a.h runtime/policy/b.h runtime/manager/c.h netns/d.h
	echo '#include "runtime/policy/b.h"' >cli/fine.c
	echo '#include "netns/d.h"' >netns/gateway/fine.c
}

# layout_refuses FILE LINE MESSAGE
layout_refuses() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1"
	run -1 scripts/check-layout
	assert_output --partial "$3"
	rm "$1"
}

needs_linters() {
	hash clang-tidy flake8 2>/dev/null || skip "this host lacks: scripts/install-packages lint"
}

@test "lint passes a clean tree" {
	needs_linters
	run -0 scripts/lint "${CHECKS[@]}"
	assert_line 1..7
}

@test "the include rules are enforced, however an include is spelled" {
	layout_refuses cli/x.c '#include "runtime/manager/c.h"' 'cli/x.c:1: cli may not include'
	layout_refuses cli/client/x.h ' # include <netns/d.h>' 'cli may not include netns/d.h'
	layout_refuses runtime/base/x.c '#include "runtime/policy/b.h"' 'may include nothing else'
	layout_refuses cli/x.c '#include "cli/../netns/d.h"' 'not a plain path'
	layout_refuses runtime/base/x.c '#include "a.h"' 'counting from the top'
	layout_refuses runtime/new/x.c '' 'has no include rule'
}

@test "the top level takes nothing new" {
	touch debian.tar.gz .editorconfig
	scripts/check-layout
	layout_refuses NOTES.md '' 'NOTES.md: the top level holds only'
	layout_refuses vendor/x.txt '' 'vendor: the top level holds only'
}

# shellcheck disable=SC2016 # the backticks are Markdown's
@test "links, anchors and source paths in the docs must lead somewhere" {
	mkdir -p docs/deep
	cat >docs/a.md <<-'END'
		# What `wrap` can't do
		[here](#what-wrap-cant-do), [out](https://example.org/#x), `[code](gone.md)`, `cli/NAME.c`
		`scripts/lint links`, `runtime/*/a.h`, `gateway/fine.c`, `cli/fine`, `images/v1/work/`
		```sh
		# A comment
		cat `cli/gone.c` [x](gone.md)
		```
	END
	echo '[fine](../a.md#what-wrap-cant-do) [folder](../../cli)' >docs/deep/b.md
	scripts/check-links

	printf '%s\n' '[x](a.md)' '[x](../a.md#a-comment)' '[x](#gone)' '`scripts/gone now`' \
		'`policy/a.h`' >>docs/deep/b.md
	run -1 scripts/check-links
	assert_line 'docs/deep/b.md:2: there is no file a.md'
	assert_line 'docs/deep/b.md:3: a.md has no heading #a-comment'
	assert_line 'docs/deep/b.md:4: b.md has no heading #gone'
	assert_line 'docs/deep/b.md:5: there is no source scripts/gone'
	assert_line 'docs/deep/b.md:6: there is no source policy/a.h'
	assert_equal "${#lines[@]}" 5
}

@test "each linter fails on a fault of its kind" {
	needs_linters
	printf '#include <stdlib.h>\nint  f(const char *s) { return atoi(s); }\n' >cli/bad.c
	printf '#!/bin/sh\ncd somewhere\n' >scripts/bad-shell
	printf '#!/usr/bin/env python3\nimport os\n' >scripts/bad-python
	chmod +x scripts/bad-*
	echo '[gone](gone.md)' >README.md
	mkdir extra cli/typed
	echo 'def f(:' | tee cli/typed/__init__.py >cli/typed/py.typed
	run -1 scripts/lint "${CHECKS[@]}"
	for check in "${CHECKS[@]}"; do
		assert_line "not ok - $check"
	done
}

# tally TAP STATUS: the verdict on one suite that prints TAP and exits with STATUS.
tally() (
	# shellcheck source=tests/lib/tally.bash
	. "$REPO/tests/lib/tally.bash"
	LOGS=.
	suite name sh -c "printf '$1'; exit $2" >/dev/null
	summarize
)

@test "a suite that crashes, stops early or says nothing has failed" {
	run -0 tally '1..2\nok 1\nok 2\n' 0
	assert_line '2 passed, 0 failed'
	run -0 tally '1..3\nok 1\nok 2 b # skip why\nnot ok 3 # SKIP c\n' 0
	assert_line '1 passed, 0 failed'
	assert_line --partial 'not counted below: 2'
	run -1 tally '1..2\nok 1\nnot ok 2\n' 1
	assert_line '1 passed, 1 failed'
	run -1 tally '1..4\nok 1\n' 0
	assert_line '1 passed, 3 failed'
	run -1 tally '1..1\nok 1\n' 139
	assert_line '1 passed, 1 failed'
	run -1 tally '1..1\nx.c:1:1: runtime error: in a child\nok 1\n' 0
	assert_line '1 passed, 1 failed'
	run -1 tally '' 0
	assert_line '0 passed, 1 failed'
}

# passing_test BODY: runs a file whose one test passes.
passing_test() {
	printf '@%s "passes" { %s || true; }\n' test "$1" >inner.bats
	env -i PATH="${PATH//$BATS_LIBEXEC:/}" "$REPO/tests/integration/run" inner.bats 3>&- 4>&-
}

@test "a sanitizer report fails the run even if the test passed" {
	needs_root "it makes a test network of its own"
	cat >faulty.c <<-'END'
		#include <stdlib.h>
		int main(int argc, char **argv) { return argc > 1 ? 2147483646 + argc : !malloc(9); }
	END
	gcc -fsanitize=address,undefined -fno-sanitize-recover=all -o faulty faulty.c

	run -0 passing_test true
	run -1 passing_test './faulty 2>/dev/null'
	assert_output --partial LeakSanitizer
	run -1 passing_test './faulty overflow 2>/dev/null'
	assert_output --partial ubsan_handle_add_overflow
	# shellcheck disable=SC2016 # the inner test expands it
	run -1 passing_test 'env -i ./faulty overflow 2>"$SESSIONCTL_ROOT/sessiond.log"'
	assert_line --partial "not ok inner.bats: no sanitizer reports in the manager's log"
}
