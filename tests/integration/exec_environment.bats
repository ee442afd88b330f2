# What a command starts with: its user, folder, variables and limits.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness

setup_file() {
	start_manager
	import_images
	sessionctl create --image busybox --name box -e SESSION=session -e BOTH=session
	sessionctl create "${TOOLS[@]}" --name tools
}

@test "an exec's variables add to the session's, for that exec alone" {
	show='echo "$SESSION $BOTH ${COPIED-unset} [${EMPTY-unset}]"'
	COPIED=$'a=b\n"c"' prints $'session exec a=b\n"c" []' \
		sessionctl exec -e BOTH=exec -e COPIED -e EMPTY= box -- sh -c "$show"
	COPIED=leak prints 'session session unset [unset]' sessionctl exec box -- sh -c "$show"

	run -0 sessionctl exec -e NOT_SET_HERE box -- true
	assert_output --partial 'NOT_SET_HERE is not set here'
}

@test "a program is looked up in the command's own PATH" {
	sessionctl exec box -- sh -c 'mkdir /tmp/bin; echo "echo mine" >/tmp/bin/mine; chmod +x /tmp/bin/mine'
	prints mine sessionctl exec -e PATH=/tmp/bin box -- mine
	run -127 sessionctl exec box -- mine
}

@test "arguments arrive as they were given" {
	long=$(printf '%0100000d' 1)
	words=('' ' a  b ' -- --help '$(x)' '*' $'\n' 'é' "$long" "$long")
	cmp <(sessionctl exec box printf '<%s>' "${words[@]}") <(printf '<%s>' "${words[@]}")
	cmp <(sessionctl exec box printf '<%s>' $'\377\351' '') <(printf '<\377\351><>')
}

@test "the folder is /scratch, or the one asked for" {
	prints /scratch sessionctl exec box -- pwd
	prints /etc sessionctl exec -w /etc box -- pwd
	run -125 sessionctl exec -u 1234 -w /root box -- pwd
	assert_output --partial 'Permission denied'
}

@test "users are found by name or number" {
	ids='echo $(id -u) $(id -G)'
	prints '0 0' sessionctl exec box -- sh -c "$ids"
	prints '65534 65534' sessionctl exec -u nobody box -- sh -c "$ids"
	prints '65534 0' sessionctl exec -u nobody:root box -- sh -c "$ids"
	prints '1234 99' sessionctl exec -u 1234:99 box -- sh -c "$ids"
}

@test "every user has a HOME of its own that it can write, passwd entry or not" {
	for user in root nobody 1234 1235; do
		sessionctl exec -u "$user" box -- sh -ec 'cd; test ! -e mark; touch mark; test -O "$HOME"'
	done
	prints /tmp sessionctl exec -e HOME=/tmp box -- sh -c 'echo $HOME'
}

@test "a user that cannot be is an error, and nothing runs" {
	for user in nosuch 4294967296 65536 -1 0:nosuch 0:4294967296; do
		run -125 sessionctl exec --user="$user" box -- touch /tmp/ran
		assert_output --partial "${user#0:}"
	done
	run -1 sessionctl exec box -- test -e /tmp/ran
}

@test "on a read-only root, scripts run from HOME and /tmp, and mktemp works" {
	run -1 sessionctl exec tools -- touch /etc/new
	assert_output --partial 'Read-only file system'
	for user in root 1234; do
		prints $'ran\nran' sessionctl exec -u "$user" tools -- sh -ec '
			mkdir "$HOME/.npm"
			for script in "$HOME/.npm/script" "$(mktemp)"; do
				printf "#!/bin/sh\necho ran\n" >"$script"
				chmod +x "$script"
				"$script"
			done'
	done
}

@test "on a read-only root, Python's multiprocessing works" {
	for user in root 1234; do
		prints '[1, 2, 3]' sessionctl exec -u "$user" tools -- python3 -c \
			'import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2, -3]))'
	done
}

@test "on a read-only root, any user can serve on loopback, on port 80 too" {
	sessionctl exec -u 1234 box -- sh -c 'mkdir www; echo served >www/index.html; httpd -p 80 -h www'
	eventually prints served sessionctl exec box -- wget -qO- http://127.0.0.1/
	prints served sessionctl exec box -- wget -qO- http://localhost/
}
