#!/usr/bin/env bats
# docs/security.md names a test for each promise.
# Plain build only: it runs none of the programs.
# shellcheck disable=SC2016 # the backticks are Markdown's

load ../lib/harness

setup_file() { :; }

@test "every promise names tests that exist" {
	"$REPO/scripts/check-promises"
}

# refused_after SED-SCRIPT MESSAGE
refused_after() {
	sed "$1" "$REPO/docs/security.md" >docs/security.md
	run -1 "$REPO/scripts/check-promises" .
	assert_output --partial "$2"
}

@test "the check fails on a promise with no test, or with one that does not exist" {
	cd "$BATS_TEST_TMPDIR"
	mkdir docs
	ln -s "$REPO/tests" tests
	refused_after '/^## Not promised/i 99. Nothing goes wrong.' 'promise 99 names no test'
	refused_after 's/^2\. /3. /' 'promise 3 should have the number 2'
	refused_after 's/`: "/&un/' 'has no test "un'
	refused_after 's/- `limits`/- `limitless`/' 'limitless has no test'
	refused_after 's/`: "/` "/' 'expected `FILE`'
	refused_after 's/^## Promised/## Hoped for/' 'no numbered list'
}
