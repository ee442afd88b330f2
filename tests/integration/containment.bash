# What the containment_*.bats files share. docs/security.md names their tests.

# inside SCRIPT [OPTION...]: runs it in a new session.
inside() {
	sessionctl run --image busybox "${@:2}" -- sh -c "$1"
}

# init_of SESSION: its pid, as the host sees it.
init_of() {
	sessionctl inspect --json "$1" | jq .pid
}
