# create, ls, inspect, events and destroy, as scripts and people read them.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness

# A title, a cleared screen, a forged line, a C1 control and a direction override.
HOSTILE=$'\e]0;title\a\e[2J\r\nforged line\xc2\x9b\xe2\x80\xae'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	sessionctl destroy --all >/dev/null
}

names() {
	sessionctl ls --json "$@" | jq -r 'map(.name) | join(" ")'
}

assert_plain_text() {
	assert_output --partial forged
	refute_line --regexp '^forged'
	LC_ALL=C not grep -q '[^ -~]' <<<"$output"
}

@test "create prints the id alone, and an id or a name finds the session" {
	run -0 --separate-stderr sessionctl create --image busybox --name first
	assert_output --regexp '^[A-Za-z0-9_-]+$'
	id=$output
	sessionctl exec "$id" -- touch mark
	sessionctl exec first -- test -e mark
	assert_json ".id == \"$id\" and .state == \"running\"" "$(sessionctl inspect --json first)"
}

@test "create's options are the settings that inspect shows" {
	mkdir input
	run -0 --separate-stderr sessionctl create --json --image busybox --name set --label team=ap \
		--allow 'API.example.com, *.example.org:443' --allow 203.0.113.0/25 --deny a.example.org \
		--rootfs ephemeral --memory 128MiB --scratch 16m --cpus 0.5 --pids 99 \
		--mount input:/input:cow -e TOKEN=hunter2
	assert_json '.network.allow == ["api.example.com", "*.example.org:443", "203.0.113.0/25"]'
	assert_json '.network.deny == ["a.example.org"] and .labels == {team: "ap"}'
	assert_json '.limits == {memory: 134217728, cpus: 0.5, pids: 99} and .scratch == 16777216'
	assert_json ".mounts == [{source: \"$PWD/input\", target: \"/input\", mode: \"cow\"}]"
	assert_equal "$(sessionctl inspect --json set | jq 'del(.usage)')" "$(jq 'del(.usage)' <<<"$output")"
	refute_output --partial hunter2

	run -0 sessionctl inspect set
	assert_line --regexp '^rootfs: +ephemeral$'
	assert_line --regexp '^  memory: +128M$'
	assert_line --regexp '^env: +TOKEN$'
}

@test "a create that is refused gives 1 and the cause, and leaves no session" {
	sessionctl create --image busybox --name taken
	while IFS='|' read -r options part; do
		read -ra words <<<"$options"
		run -1 --separate-stderr sessionctl create --image busybox "${words[@]}"
		refute_output
		assert_stderr --partial "$part"
	done <<-END
		--name taken|taken
		--name a/b|not a valid name
		--image nosuch|nosuch
		--allow https://api.example.com/v1|write api.example.com
		--rootfs writable|ephemeral
		--memory 512|too small
		--mount /nowhere:/input|/nowhere
		--mount /etc:/input:wr|cow
	END
	prints taken names
}

@test "a session whose id cannot be printed is not kept" {
	run -1 sh -c 'sessionctl create --image busybox >/dev/full'
	prints '[]' sessionctl ls --json
}

@test "an unknown session is named in the error" {
	for command in inspect events destroy; do
		run -1 --separate-stderr sessionctl "$command" no/such
		refute_output
		assert_stderr --partial no/such
	done
	run -125 sessionctl exec nosuch true
	assert_output --partial nosuch
}

@test "ls shows running sessions, oldest first; --all adds ended ones; labels narrow it" {
	sessionctl create --image busybox --name a --label test=ls --label 'team=a&b =é'
	sessionctl create --image busybox --name b --label test=ls
	sessionctl create --image busybox --name c --label test=ls
	sessionctl destroy b
	prints 'a c' names
	prints 'a b c' names --all --label test=ls
	prints a names --label test=ls --label 'team=a&b =é'

	run -0 sessionctl ls
	assert_line --index 0 --regexp '^ID +NAME +STATE +IMAGE +TENANT +CREATED +LABELS$'
	assert_line --index 2 --regexp '^[^ ]+ +c +running +busybox +operator +[0-9T:-]+Z +test=ls$'
}

@test "destroy takes names, labels or all, and goes on past a failure" {
	for name in a b c d e; do
		sessionctl create --image busybox --name "$name" --label "name=$name" >"$name.id"
	done
	run -1 --separate-stderr sessionctl destroy a nosuch b
	assert_output "$(cat a.id b.id)"
	prints "$(<c.id)" sessionctl destroy --label name=c
	prints '' sessionctl destroy --label name=none
	assert_json 'map(.name + " " + .state) == ["d ended", "e ended"]' "$(sessionctl destroy --all --json)"

	run -0 sessionctl destroy a
	assert_output --partial 'had already ended'
}

@test "events tell the session's story, after destroy too" {
	id=$(sessionctl create --image busybox --allow api.example.com)
	run -3 sessionctl exec "$id" -- sh -c 'wget -qO- api.example.com collect.example.net; exit 3'
	sessionctl destroy "$id"

	run -0 sessionctl events "$id"
	assert_line --index 0 --regexp '^[0-9-]{10}T[^ ]+ session.created .*image=busybox'
	assert_line --partial ' net.allowed api.example.com:80 '
	assert_line --partial ' net.refused collect.example.net:80 '
	assert_line --regexp ' exec.exited .*exit_code=3'
	count=${#lines[@]}

	run -0 sessionctl events --json "$id"
	assert_equal "${#lines[@]}" "$count"
	assert_json '.type == "session.ended"' "${lines[-1]}"
	prints "${lines[-1]}" sessionctl events --json --after "$(jq .seq <<<"${lines[-2]}")" "$id"
}

@test "events -f shows each as it happens, and ends with the session" {
	id=$(sessionctl create --image busybox)
	sessionctl events -f "$id" >followed 3>&- &
	follower=$!
	eventually grep -q session.created followed
	for _ in {1..60}; do # more than a page of them
		sessionctl exec "$id" -- true
	done
	eventually prints 60 grep -c exec.exited followed
	sessionctl destroy "$id"
	ends_with 0 "$follower"
	sessionctl events "$id" | cmp - followed
	timeout 20 sessionctl events -f "$id" | cmp - followed
}

@test "a refusal is told once, after the command's own output, unless -q" {
	id=$(sessionctl create --image busybox)
	try='for i in 1 2 3; do wget -q collect.example.net 2>&-; done; printf done'
	run -0 sessionctl exec "$id" -- sh -c "$try"
	assert_output $'done\n'"sessionctl: refused collect.example.net:80: not on this session's allow list"
	run -0 sessionctl exec -q "$id" -- sh -c "$try"
	assert_output 'done'
	run -0 sessionctl exec "$id" -- true
	refute_output
}

@test "run -d prints a session that lasts as long as its command" {
	id=$(sessionctl run -d --image busybox -- sh -c 'until [ -e stop ]; do sleep 0.02; done')
	sessionctl exec -d "$id" -- touch stop || true # the session may end under it
	eventually prints '[]' sessionctl ls --json
	sessionctl events "$id" | grep -q 'exec.exited.*exit_code=0'
}

@test "an env file gives the same variables however it was saved" {
	printf '%s\n' '# settings' 'export A=1 # one' '' 'B = "two\nlines"' "C='\$é'" 'D=file' 'E' >plain
	sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' plain >notepad
	iconv -f UTF-8 -t UTF-16 plain >powershell
	for file in plain notepad powershell; do
		E=copied prints $'1|two\nlines|$é|flag|copied' sessionctl run --image busybox \
			-e D=flag --env-file "$file" -- sh -c 'echo "$A|$B|$C|$D|$E"'
	done

	run -0 sessionctl run --image busybox --env-file /dev/null -- true
	assert_output 'sessionctl: warning: /dev/null sets no variables'

	printf 'A=1\nTOKEN: hunter2\n' >wrong
	run -2 sessionctl create --image busybox --env-file wrong
	assert_output --partial 'wrong: line 2: expected NAME=VALUE'
	refute_output --partial hunter2
}

@test "text from users and sessions stays text" {
	id=$(sessionctl create --image busybox --label "note=$HOSTILE")
	run -127 sessionctl exec "$id" -- "$HOSTILE"
	assert_plain_text
	run -125 sessionctl exec -u "$HOSTILE" "$id" -- true
	assert_plain_text
	run -1 sessionctl inspect "$HOSTILE"
	assert_plain_text
	sessionctl exec "$id" -- true "$HOSTILE"

	for json in '' --json; do
		run -0 sessionctl ls ${json:+"$json"}
		assert_plain_text
		for command in events inspect; do
			run -0 sessionctl "$command" ${json:+"$json"} "$id"
			assert_plain_text
		done
	done
	prints "$HOSTILE" jq -r .labels.note <<<"$output"
}
