# The image commands, and archives given to --image.

load ../lib/harness

setup_file() { :; }

setup() {
	new_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BUSYBOX_TAR" Tiny.tar
	digest=sha256:$(sha256sum <Tiny.tar | cut -c -64)
}

teardown() {
	sessionctl shutdown
}

@test "import prints the digest, and names the image after its file" {
	run -0 --separate-stderr sessionctl image import Tiny.tar
	assert_output "$digest"
	assert_stderr 'sessionctl: the image is named Tiny'

	run -0 sessionctl image ls
	assert_line --index 0 --regexp '^DIGEST +SIZE +SESSIONS +CREATED +NAMES$'
	assert_line --index 1 --regexp "^${digest:7:12} +[0-9.]+M +0 +[^ ]+ +Tiny$"
	for image in Tiny "$digest" "${digest:7:12}"; do
		sessionctl run --image "$image" -- true
		sessionctl image inspect "$image" | grep -qE "^digest: +$digest$"
	done
}

@test "import reads a pipe, and the image commands take --json" {
	run -0 sessionctl image import - --name team/tiny:1.0 --json < <(cat Tiny.tar)
	assert_json ".digest == \"$digest\" and .names == [\"team/tiny:1.0\"]"
	assert_json "map(.digest) == [\"$digest\"]" "$(sessionctl image ls --json)"
	assert_json ".digest == \"$digest\"" "$(sessionctl image inspect --json team/tiny:1.0)"
	assert_json "map(.digest) == [\"$digest\"]" "$(sessionctl image rm --json team/tiny:1.0)"
	prints '[]' sessionctl image ls --json
}

@test "a failed import names the file, and stores nothing" {
	yes 'not an archive' | head -c 20M >wrong.tar
	run -1 --separate-stderr sessionctl image import wrong.tar
	refute_output
	assert_stderr --partial 'cannot import wrong.tar'
	run -1 sessionctl image import Tiny.tar --digest "sha256:$(printf '%064d' 0)"
	assert_output --partial digest
	prints '[]' sessionctl image ls --json
}

@test "rm refuses an image in use, and goes on past a failure" {
	id=$(sessionctl create --image Tiny.tar)
	run -1 sessionctl image rm "$digest"
	assert_output --partial session
	sessionctl destroy "$id"
	run -1 --separate-stderr sessionctl image rm nosuch "$digest"
	assert_output "$digest"
	assert_stderr --partial nosuch
	prints '[]' sessionctl image ls --json
}

@test "progress shows on a terminal and is erased; a pipe and -q get none" {
	run -0 on_terminal 24x80 -- sessionctl image import Tiny.tar --name tiny
	assert_output --regexp 'importing Tiny.tar: [0-9.]+M \(100%\)'
	assert_equal "${output##*$'\r\e[K'}" "$digest"
	prints "$digest" on_terminal 24x80 -- sessionctl image import -q Tiny.tar
	run -0 sessionctl image import Tiny.tar --name tiny
	assert_output "$digest"
}

@test "an archive is read on first use, and again only once it has changed" {
	run -0 on_terminal 24x80 -- sessionctl run --image Tiny.tar -- true
	assert_output --partial importing
	prints '' on_terminal 24x80 -- sessionctl run --image ./Tiny.tar -- true

	echo changed >note
	tar -rf Tiny.tar note
	prints changed sessionctl run --image Tiny.tar -- cat /note
	sessionctl image rm "$(sha256sum <Tiny.tar | cut -c -64)"
	prints changed sessionctl run --image Tiny.tar -- cat /note
}

@test "a bare word is a stored name, whatever the folder holds" {
	mv Tiny.tar tiny
	run -1 sessionctl create --image tiny
	assert_output --partial 'write --image ./tiny'
	sessionctl create --image ./tiny
}
