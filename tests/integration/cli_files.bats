# cp, files and volume.
# shellcheck disable=SC2016 # the session's shell expands these

load ../lib/harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	s=$(sessionctl create --image busybox --scratch 64M)
}

teardown() {
	sessionctl destroy --all
}

inside() {
	sessionctl exec -n "$s" sh -ec "$1"
}

# Every entry's kind, mode, links, time, name and target, and every file's contents.
describe() (
	cd "$1" || return
	find . -mindepth 1 \( -type d -printf '%y %m %Ts %p\n' \) -o -printf '%y %m %n %Ts %p %l\n' | sort
	find . -type f -exec cksum {} + | sort
)

@test "a file goes in and out with its bytes, mode and time" {
	head -c 20M /dev/urandom >data
	chmod 750 data
	touch -d @1500000000 data
	prints '' sessionctl cp data "$s:/scratch/new/copy"
	prints '750 1500000000' inside 'stat -c "%a %Y" new/copy'
	prints '' sessionctl cp "$s:new/copy" back
	cmp data back
	prints '750 1500000000' stat -c '%a %Y' back

	: >empty
	sessionctl cp empty "$s:"
	sessionctl cp "$s:empty" back
	prints 0 stat -c %s back
}

@test "a tree comes back as it went, whatever its names" {
	mkdir -p tree/{a/b,empty} "tree/$(printf '%0200d' 1)"
	for name in a/b/deep 'sp ace' $'new\nline' $'latin\xe9' é -dash 'a+b%20&c'; do
		echo "$name" >"tree/$name"
	done
	head -c 3M /dev/urandom >tree/large
	chmod 700 tree/large tree/a
	ln tree/large tree/a/twin
	ln -s /etc/passwd tree/absolute
	ln -s a/b tree/relative
	touch -d @1400000000 tree/a/b tree/a
	sessionctl cp tree "$s:/scratch/tree"
	sessionctl cp "$s:tree" back
	prints "$(describe tree)" describe back
	prints $'back\ntree' ls -A
}

@test "a folder or a trailing slash means what it does to cp, in both directions" {
	mkdir -p from/d to
	echo 1 >from/d/f
	inside 'mkdir -p from/d to; echo 1 >from/d/f'
	for way in in out; do
		[[ $way == in ]] && a=from b=$s:to || a=$s:from b=to
		sessionctl cp "$a/d/f" "$b"
		sessionctl cp "$a/d/f" "$b/renamed"
		sessionctl cp -r "$a/d" "$b"
		sessionctl cp "$a/d/" "$b/"
		sessionctl cp "$a/d" "$b/fresh"
		sessionctl cp "$a/d/f" "$b/fresh/kept"
		sessionctl cp "$a/." "$b/fresh"
		run -1 sessionctl cp "$a/d/f" "$b/absent/"
		run -1 sessionctl cp "$a/d" "$b/renamed"
		run -1 sessionctl cp "$a/d/f/" "$b/slash"
		run -1 sessionctl cp "$a/nosuch" "$b"
		assert_output --partial nosuch
	done
	list='cd to; find . | sort | xargs'
	expected='. ./d ./d/f ./f ./fresh ./fresh/d ./fresh/d/f ./fresh/f ./fresh/kept ./renamed'
	prints "$expected" inside "$list"
	prints "$expected" sh -c "$list"
}

@test "- is a file's bytes, or a folder's tar archive" {
	echo hello | sessionctl cp - "$s:greeting"
	prints hello sessionctl cp "$s:greeting" -
	prints hello sessionctl cp "$s:greeting" /dev/stdout
	sessionctl cp <(echo piped) "$s:greeting"
	prints piped inside 'cat greeting'

	mkdir d
	echo 1 >d/f
	tar -c d | sessionctl cp - "$s:unpacked/"
	prints $'./\n./f' eval "sessionctl cp $s:unpacked/d - | tar -t"
	run -1 sessionctl cp - "$s:unpacked" <<<'not an archive'
	run -1 on_terminal 24x80 -- sessionctl cp "$s:unpacked" -
	assert_output --partial 'not for a terminal'
}

@test "a download replaces a link without following it, and keeps a file private" {
	inside 'echo new >link; echo new >private; mkdir -p d/sub; echo new >d/sub/precious'
	mkdir outside d
	echo old | tee outside/precious private >/dev/null
	chmod 600 private
	ln -s outside/precious link
	ln -s ../outside d/sub

	sessionctl cp "$s:link" link
	sessionctl cp "$s:private" .
	run -1 sessionctl cp "$s:d" .
	assert_output --partial 'sub is a folder in the session, and not here'
	prints $'new\nnew\nold' cat link private outside/precious
	prints 600 stat -c %a private
}

@test "a download has no setuid bit, foreign owner or special file" {
	inside 'mkdir d; touch d/f; chown 1234:1234 d/f; chmod 6777 d/f d; mkfifo d/pipe; ln d/pipe d/twin'
	run -0 sessionctl cp "$s:d" d
	assert_output --partial 'special files left out: 2'
	sessionctl cp "$s:d/f" f
	prints $'755 d\n755 d/f\n755 f' find d f -printf '%m %p\n'
	prints '' find d f ! -uid "$EUID" -o ! -gid "$(id -g)"
}

@test "an upload that does not fit says so, and changes nothing" {
	inside 'echo old >f; mkdir d'
	mkdir d
	truncate -s 200M f d/f
	run -1 sessionctl cp f "$s:"
	assert_output --regexp '[Nn]o space|full'
	run -1 sessionctl cp d "$s:"
	assert_output --regexp '[Nn]o space|full'
	prints old inside 'cat f; ls -A d'
}

@test "files lists, describes, makes, moves and removes" {
	sessionctl files mkdir -m 700 "$s:a/b" "$s:c"
	inside 'echo 12345 >a/f; echo other >c/f; ln -s f a/link; touch "a/$(printf "\033[2J")"'
	run -0 sessionctl files ls "$s:a"
	assert_line --regexp '^directory +0700 .* b$'
	assert_line --regexp '^symlink .* link -> f$'
	assert_line --partial '\x1b[2J'
	assert_json '.type == "symlink"' "$(sessionctl files stat --json "$s:a/link")"
	assert_json '.size == 6' "$(sessionctl files stat -L --json "$s:a/link")"

	run -1 sessionctl files mv "$s:a/f" c
	sessionctl files mv -f "$s:a/f" "$s:c"
	sessionctl files mv "$s:c/f" g
	run -1 sessionctl files rm "$s:a" "$s:c"
	run -2 sessionctl files rm -r "$s:"
	sessionctl files rm -r "$s:a"
	prints $'g\n12345' inside 'ls; cat g'
}

@test "-u acts as that user" {
	inside 'echo secret >private; chmod 600 private'
	run -1 sessionctl cp -u 1000 "$s:private" out
	assert [ ! -e out ]
	echo mine | sessionctl cp -u 1000 - "$s:mine"
	prints 1000 inside 'stat -c %u mine'
}

@test "a volume keeps a workspace from one session to the next" {
	needs_root "volumes need a loop device"
	[[ -e /dev/loop-control ]] || skip 'this host has no loop devices'
	prints work sessionctl volume create work --size 16M
	sessionctl run --image busybox --volume work:/w -- sh -c 'echo kept >/w/f'
	prints kept sessionctl run --image busybox --volume work:/other:ro -- cat /other/f
	run -1 sessionctl run --image busybox --volume work:/w:ro -- touch /w/g
	run -0 sessionctl volume ls
	assert_line --regexp '^work +16M '
	prints work sessionctl volume rm work
	prints '[]' sessionctl volume ls --json
}
