# An upgraded sessionctl, before the manager has been restarted. A false manager plays the old one.

load ../lib/harness
load ../lib/remote

setup_file() { :; }

setup() {
	use_false_manager "$BATS_TEST_TMPDIR"
}

teardown() {
	kill "${server?}"
}

@test "create does without a brief reply" {
	prints 0123456789abcdef sessionctl create --image debian
	run -0 grep -o '^POST [^ ]*' "$BATS_TEST_TMPDIR/requests"
	assert_output $'POST /v1/sessions?brief=true\nPOST /v1/sessions'
}

@test "a route or a parameter that it lacks is put down to its age, and never left out" {
	run -1 sessionctl pause job
	assert_output --partial 'the manager may be older than sessionctl'
	run -1 sessionctl files mkdir job:a
	assert_output --partial 'the manager may be older than sessionctl'
	prints 2 grep -c '^POST' "$BATS_TEST_TMPDIR/requests"
}

@test "the real manager says so in the same words" {
	unset SESSIONCTL_HOST SESSIONCTL_TOKEN
	start_manager
	assert_json '.error.message | startswith("unknown query parameter ")' "$(api POST '/v1/sessions?x=1')"
	assert_json '.error.message | startswith("there is no route ")' "$(api POST /v1/x)"
}
