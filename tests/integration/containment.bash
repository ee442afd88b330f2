# What the containment_*.bats files share. docs/security.md names their tests.

# inside SCRIPT [OPTION...]: runs it in a new session.
inside() {
	sessionctl run --image busybox "${@:2}" -- sh -c "$1"
}
