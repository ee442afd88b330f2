# Help and wrong usage. None of it needs a manager, or starts one.
# Sanitized by --asan alone: invocation_test covers the parser.

load ../lib/harness

setup_file() { :; }

teardown() {
	prints '' ls -A "$SESSIONCTL_ROOT"
}

commands() {
	sessionctl --help | sed -n '/^Commands:/,/^$/s/^  \(.\{18\}\).*/\1/p' | sed 's/ *$//'
}

# refused STATUS PART ARGUMENT...: says so on standard error alone.
refused() {
	run "-$1" --separate-stderr sessionctl "${@:3}"
	refute_output
	assert_stderr --partial "$2"
}

@test "every command has help, with an example, however it is asked for" {
	mapfile -t all < <(commands)
	assert_equal "${all[*]:0:4}" 'create exec destroy run'
	for command in "${all[@]}"; do
		read -ra words <<<"$command"
		run -0 --separate-stderr sessionctl "${words[@]}" --help
		refute_stderr
		assert_line --index 0 --partial "Usage: sessionctl $command"
		assert_output --regexp "Examples:.*sessionctl .*$command"
		prints "$output" sessionctl help "${words[@]}"
		prints "$output" sessionctl "${words[@]}" -h
	done
}

@test "the reference names every command and option" {
	while read -ra words; do
		grep -qF -- "sessionctl ${words[*]}" "$REPO/docs/cli.md" || fail "it lacks ${words[*]}"
		for option in $(sessionctl help "${words[@]}" | grep -oP '^  (-.,|   ) \K--[a-z-]+'); do
			grep -qE -- "\`${option}[\` ]" "$REPO/docs/cli.md" || fail "it lacks $option"
			checked=$option
		done
	done < <(commands)
	assert_equal "$checked" --version
}

@test "--version prints the version" {
	run -0 sessionctl --version
	assert_output --regexp '^sessionctl [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "wrong usage gives 2, and says what to write" {
	refused 2 'Usage: sessionctl'
	refused 2 'image import' image
	refused 2 'did you mean "create"?' craete
	refused 2 'did you mean "ls"?' ps
	refused 2 'did you mean --allow?' create --image x --alow y
	refused 2 'did you mean --image?' create -image x
	refused 2 'create needs --image' create
	refused 2 '--image needs a value' create --image --allow y
	refused 2 'does not expect "debian"' create debian
	refused 2 'ls does not take --image' ls --image x
	refused 2 'inspect needs SESSION' inspect
	refused 2 'destroy needs' destroy
	refused 2 'not both' destroy --all job
	refused 2 'need --all or --label' destroy --all-tenants job
	refused 2 'takes the place of' create --bundle b --image x
	refused 2 'needs --setup or --package' image build --image x
	refused 2 'as in apt=jq' image build --image x --package jq
	refused 2 'lower case' image pull Debian
	refused 2 'unknown command' help nosuch
	refused 2 'exactly one side' cp a b
	refused 2 'write ./ before' cp job:a b:c
	refused 2 'expected SESSION:PATH' files ls /scratch
	refused 2 'one session' files mv a:x b:y
	refused 2 'LOCAL:PORT' port job 0.0.0.0:80:80
	refused 2 'LOCAL:PORT' port job 65536
	refused 2 'what to change' extend job
	refused 125 'wait needs SESSION EXEC' wait job
}

@test "a bad value names its option" {
	refused 2 '--memory' create --image x --memory lots
	refused 2 '--cpus' create --image x --cpus 1,5
	refused 2 '--pids' create --image x --pids 1.5
	refused 2 'expected K=V' create --image x --label team
	refused 2 'SRC:DST' create --image x --mount /srv
	refused 2 'use --mount' create --image x --volume ./work:/work
	refused 2 '--ttl' create --image x --ttl soon
	refused 2 'printable' create --image x --idempotency-key $'a\r\nX: y'
}

@test "an unset shell variable never widens a command" {
	refused 2 'unset' destroy ''
	refused 2 'expected K=V' destroy --label ''
	refused 2 'unset' create --image x --deny ''
	refused 2 'unset' --root '' ls
	refused 125 'unset' exec '' true
	refused 125 'unset' exec -u '' job true
}

@test "exec and run give 125 for wrong usage, which no command's status resembles" {
	refused 125 'exec needs SESSION' exec job
	refused 125 'give it to create or run' exec --allow example.com job true
	refused 125 '--timeout' exec --timeout soon job true
	refused 125 'contradict' exec -i -n job true
	refused 125 'options go before the command' run true --image x
}

@test "a file that cannot be read gives 1, and its name" {
	refused 1 /nowhere/a.tar create --image /nowhere/a.tar
	refused 1 /nowhere/a.env create --image x --env-file /nowhere/a.env
	refused 1 ./nowhere create --image x --mount ./nowhere:/input
	refused 1 'bundle /nowhere: cannot open config.json' create --bundle /nowhere
}

@test "an argument's control characters are shown, not obeyed" {
	refused 2 '"\x1b[2J\x0aforged"' $'\e[2J\nforged'
}
