#!/usr/bin/env bats
# The console's page in Chromium. tests/node/console_test.js holds the steps, and runs once.
# Plain build only: console_serving.bats has what the sanitizers can check.

load ../lib/harness
load ../lib/remote

setup_file() {
	has_node 20 || return 0
	start_manager --listen 127.0.0.1:0
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	ORIGIN=http://127.0.0.1:$(listening_port) ACME=$(new_tenant acme) GLOBEX=$(new_tenant globex) \
		node "$NODE_TESTS/console_test.js" >"$BATS_FILE_TMPDIR/cases" 2>&1 3>&- 4>&-
}

setup() {
	need_node 20
}

passed() {
	run cat "$BATS_FILE_TMPDIR/cases"
	assert_line "ok $1"
}

@test "a wrong token is explained, and a right one is in no address, cookie or lasting storage" {
	passed "signing in"
}

@test "a tenant sees its sessions with their use and time left, and no other's" {
	passed "a tenant's own sessions"
}

@test "events arrive live, and refusals stand out" {
	passed "live events"
}

@test "markup and direction overrides in commands and labels stay text" {
	passed "text stays text"
}

@test "a card's buttons decide the connection" {
	passed approvals
}

@test "a long log shows its end, and holds still for someone who reads back" {
	passed "a long log"
}

@test "nothing overflows a phone's screen" {
	passed "a phone"
}

@test "the page outlasts a crash of the manager, and repeats no event" {
	passed reconnecting
}

@test "a session can be found and destroyed by keyboard, after a confirmation" {
	passed "destroying by keyboard"
}

@test "many sessions are paged and filtered" {
	passed "many sessions"
}

@test "a cluster's list is in order of age, and names the node that did not answer" {
	passed "several nodes"
}

@test "a revoked token leads back to signing in, and leaves no data" {
	passed "a revoked token"
}

@test "the local console signs in with its code, and says when it has closed" {
	passed "the local console"
}

@test "the page loads nothing from elsewhere, throws nothing, and cannot make markup of a string" {
	passed "no faults"
}

@test "another site can neither frame the page nor act through it" {
	passed "another site"
}
