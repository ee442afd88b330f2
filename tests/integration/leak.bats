# Sessions leave nothing behind. Each count is first seen to rise, so none is blind.
# Sanitized by --asan alone: it repeats what other files do once.

load ../lib/harness
load ../lib/holdings

# Leaves a session with a name in the sets, a refusal behind it, and a connection still open.
use_session() {
	local id
	id=$(sessionctl create --image busybox --allow api.example.com,203.0.113.12,203.0.113.64/28)
	sessionctl exec -n -q "$id" -- sh -ec '
		wget -qO- http://api.example.com/ | grep -q hello
		nc collect.example.net 7 2>/dev/null && exit 1
		sleep 1000 | nc api.example.com 25 >/tmp/greeting &
		until test -s /tmp/greeting; do sleep 0.01; done'
	echo "$id"
}

# at_once FUNCTION ARGUMENT...: one call for each argument. All must succeed.
at_once() {
	local argument jobs=() job
	for argument in "${@:2}"; do
		"$1" "$argument" 3>&- &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
}

destroy_session() {
	sessionctl destroy "$1"
}

@test "after 200 sessions, 20 at a time, every count is back where it began" {
	cd "$BATS_TEST_TMPDIR"
	sessionctl run --image busybox true
	eventually has_links 0
	eventually note_holdings start

	for round in {1..10}; do
		at_once use_session {1..20} >>"ids.$round"
		mapfile -t ids <"ids.$round"
		((round > 1)) || eventually note_holdings busy
		at_once destroy_session "${ids[@]}" >/dev/null
	done

	prints 200 sh -c 'sort -u ids.* | wc -l'
	for kind in "${HOLDINGS[@]}"; do
		rise=$(($(wc -l <"busy.$kind") - $(wc -l <"start.$kind")))
		((rise >= 20)) || fail "20 sessions raised the count of $kind by only $rise"
	done
	eventually holds_as_noted start
}
