# --environment, and the environment commands.
# shellcheck disable=SC2016 # the session's shell expands these

load ../lib/harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p project/input
	echo data >project/input/f
	cp "$BUSYBOX_TAR" project/root.tar
	cat >project/job.yaml <<-END
		image: root.tar
		network: {allow: [api.example.com]}
		mounts: [{source: ./input, target: /input}]
		env: {A: hunter2, B: file}
	END
}

teardown() {
	sessionctl destroy --all
}

@test "a file's paths start from its folder, its archive is imported, and flags add to it" {
	id=$(sessionctl create --environment project/job.yaml --allow example.org -e B=flag \
		--env-file <(echo C=pipe))
	prints 'data hunter2 flag pipe' sessionctl exec "$id" sh -c 'echo $(cat /input/f) $A $B $C'
	assert_json '.network.allow | sort == ["api.example.com", "example.org"]' "$(sessionctl inspect --json "$id")"

	rm project/root.tar
	run -125 sessionctl run --environment project/job.yaml true
	assert_output --partial project/root.tar
	prints data sessionctl run --environment project/job.yaml --image busybox cat /input/f
}

@test "a stored environment outlives its file, and a version rises only with a change" {
	run -0 --separate-stderr sessionctl environment apply project/job.yaml
	assert_output job
	assert_stderr 'sessionctl: stored as version 1'
	assert_json '.version == 1 and .changed == false' "$(sessionctl environment apply --json project/job.yaml)"
	echo 'ttl: 1h' >>project/job.yaml
	sessionctl environment apply project/job.yaml
	rm project/{job.yaml,root.tar}

	prints hunter2 sessionctl run --environment job sh -c 'echo $A'
	run -0 sessionctl environment ls
	assert_line --regexp '^job +operator +2 +[0-9a-f]{12} +no '
	run -0 sessionctl environment show job
	assert_line --regexp '^ttl: +1h$'
	refute_output --partial hunter2
	prints job sessionctl environment rm job
	run -1 sessionctl environment show job
}

@test "an environment can come from standard input, with a name" {
	run -1 sessionctl environment apply - <<<'image: busybox'
	assert_output --partial 'use --name'
	prints piped sessionctl environment apply -q --name piped - <<<'{"image": "busybox", "locked": true}'
	run -1 sessionctl create --environment piped --allow api.example.com
	assert_output --partial locked
}

@test "a bad file names its line, and a bare word is never a file" {
	printf 'image: busybox\r\nnetwork:\r\n  alow: [a.example]\r\n' >bad.yml
	run -1 sessionctl create --environment bad.yml
	assert_output --regexp 'bad.yml: line 3: .*"alow".*"allow"'
	run -1 sessionctl create --environment ./nosuch
	assert_output --partial 'No such file'
	cp project/job.yaml bare
	run -1 sessionctl create --environment bare
	assert_output --regexp 'environment \./bare'
	prints '[]' sessionctl ls --json
}
