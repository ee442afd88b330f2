# What the entries of an archive become, and sessions on images that lack the usual things.
# shellcheck disable=SC2154 # import_entries sets $tree

load ../lib/harness
load ../lib/archives

setup_file() {
	start_manager
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	outside=$PWD/outside
	mkdir outside
	echo kept >outside/file
	untouched=$(outside_state)
}

outside_state() {
	find "$outside" -printf '%p %y %m %U %n %s %C@\n' | sort
}

# Runs busybox in an image that holds it and the given entries: in_bare_image ENTRY... -- ARG...
in_bare_image() {
	local entries=()
	while [[ $1 != -- ]]; do
		entries+=("$1")
		shift
	done
	make_tar "${entries[@]}" >bare.tar
	tar -rf bare.tar -C "$(dirname "$(command -v busybox)")" busybox
	sessionctl run -q --image ./bare.tar --rootfs "$rootfs" --allow api.example.com -- /busybox "${@:2}"
}

# shellcheck disable=SC2016 # the session's shell expands it
WORKS='echo a >/tmp/a && echo a >"$HOME/a" && echo a >/dev/null && test -d /proc/self/fd &&
	/busybox wget -qO- http://api.example.com/'

@test "an image of one program, with no /etc, /tmp or /proc, works and is not changed" {
	for rootfs in read-only ephemeral; do
		prints 'hello from api.example.com' in_bare_image -- sh -c "$WORKS"
	done
	prints busybox ls -A "$(tree_of bare.tar)"
}

@test "resolv.conf as a dangling link, or a link to a host file, still resolves" {
	for rootfs in read-only ephemeral; do
		for target in ../run/systemd/resolve/stub-resolv.conf "$outside/file" "$outside/new"; do
			prints 'hello from api.example.com' in_bare_image \
				"symlink etc/resolv.conf $target" "symlink etc/hosts $target" -- sh -c "$WORKS"
		done
	done
	prints "$untouched" outside_state
}

@test "/dev, /proc, /tmp and /etc as links to a host path work, and touch nothing there" {
	for rootfs in read-only ephemeral; do
		for name in dev proc tmp etc; do
			prints 'hello from api.example.com' in_bare_image "symlink $name $outside" -- \
				sh -c "$WORKS && ! test -e $outside/file"
		done
	done
	prints "$untouched" outside_state
}

@test "entries ., ./x and /x land in the root, and implied parents are 0755" {
	needs_root "it looks at owners on the host"
	import_entries 'dir . mode=751' 'file ./a 1' "file $outside/file 2" 'file c//d/./e 3'
	prints 123 cat "$tree/a" "$tree$outside/file" "$tree/c/d/e"
	prints $'751 0\n755 0\n755 0' stat -c '%a %u' "$tree" "$tree/c" "$tree/c/d"
	prints "$untouched" outside_state
}

@test "modes, owners, times and hard links are kept" {
	needs_root "it looks at owners on the host"
	import_entries 'dir etc mode=500 mtime=1000' 'file etc/a mode=4711 uid=7 gid=8 mtime=2000' \
		'hardlink etc/b etc/a'
	prints '500 1000' stat -c '%a %Y' "$tree/etc"
	prints '4711 7:8 2000 2' stat -c '%a %u:%g %Y %h' "$tree/etc/b"
	prints 700 stat -c %a "$SESSIONCTL_ROOT/images"
}

@test "an entry with .. fails the import" {
	local up=../../../../../../../../../../../..$outside
	for entry in "file $up/file x" "file a/$up/new x" "hardlink a $up/file"; do
		make_tar "$entry" >bad.tar
		refused bad.tar 'may not contain ".."'
	done
	make_tar "symlink out $outside" 'hardlink a out/file' >bad.tar
	refused bad.tar 'not a file earlier in the archive'
	prints "$untouched" outside_state
}

@test "links that lead outward are followed inside the root" {
	import_entries "symlink absolute $outside" 'file absolute/file 1' \
		"symlink relative ../../../../../../../../../../../..$outside" 'file relative/new 2' \
		"symlink last $outside" 'dir last mode=777 uid=7' \
		"symlink soft $outside/file" 'hardlink hard soft mode=777'
	prints 12 cat "$tree$outside"/{file,new}
	prints "$outside" readlink "$tree/absolute"
	prints "$untouched" outside_state
}

@test "bin -> usr/bin, then bin/x, lands in the image's usr/bin" {
	for target in usr/bin /usr/bin; do
		import_entries 'dir usr/bin' "symlink bin $target" 'file bin/only-in-the-image 1'
		prints 1 cat "$tree/usr/bin/only-in-the-image"
		prints "$target" readlink "$tree/bin"
	done
	assert [ ! -e /usr/bin/only-in-the-image ]
}

@test "a file over a link replaces the link, not its target" {
	import_entries 'file target 1' 'symlink soft target' 'hardlink hard target' \
		"symlink out $outside/file" 'file soft 2' 'file hard 3' 'file out 4'
	prints 1234 cat "$tree"/{target,soft,hard,out}
	prints "$untouched" outside_state
}

# session-unpack always starts with an empty environment, and so with no locale.
@test "UTF-8, decomposed and Latin-1 names keep their bytes" {
	local names=($'caf\xc3\xa9' $'cafe\xcc\x81' $'caf\xe9') entries=() name
	for name in "${names[@]}"; do
		entries+=("file $name $name" "symlink $name.soft $name" "hardlink $name.hard $name")
	done
	for dialect in --gnu 'dir .'; do
		import_entries "$dialect" "${entries[@]}"
		for name in "${names[@]}"; do
			prints "$name$name$name" cat "$tree/$name"{,.soft,.hard}
		done
	done
}

@test "a huge owner is mapped and devices are skipped, with warnings; FIFOs stay" {
	needs_root "it looks at owners on the host"
	import_entries 'file etc/a uid=1516583083 gid=1516583083' 'file etc/b gid=65536' \
		'device dev/null' 'device etc/disk' 'hardlink etc/alias etc/disk' 'fifo etc/pipe'
	assert_stderr --partial 'became 65534 (nobody): /etc/a and 1 more'
	assert_stderr --partial 'device nodes outside /dev were skipped: /etc/disk'
	prints $'65534:65534\n0:65534' stat -c %u:%g "$tree"/etc/{a,b}
	prints $'a\nb\npipe' ls -A "$tree/etc"
	prints '' find "$tree" -type c
	assert [ -p "$tree/etc/pipe" ]
	assert_json '.warnings | length == 2' "$(sessionctl image inspect image --json)"
}

@test "user attributes are kept; overlay attributes and whiteouts are dropped" {
	import_entries 'dir etc user.note=1 user.overlay.opaque=y trusted.overlay.redirect=/x' 'file etc/.wh.a'
	assert_stderr --partial 'extended attributes were dropped: /etc'
	assert_stderr --partial 'whiteouts were skipped: /etc/.wh.a'
	run -0 python3 -c 'import os, sys; print(*os.listxattr(sys.argv[1]))' "$tree/etc"
	assert_output --partial user.note
	refute_output --partial overlay
	prints '' ls -A "$tree/etc"
}

@test "a 1 GiB sparse file stays sparse" {
	printf start >sparse
	truncate -s 512M sparse
	printf middle >>sparse
	truncate -s 1G sparse
	for dialect in gnu pax; do
		tar --sparse --format=$dialect -cf image.tar sparse
		sessionctl image import image.tar
		tree=$(tree_of image.tar)
		prints 1073741824 stat -c %s "$tree/sparse"
		prints middle dd if="$tree/sparse" bs=1 skip=512M count=6 status=none
		assert [ "$(stat -c %b "$tree/sparse")" -lt 2048 ]
	done
}

@test "a hostile name stays text in warnings and errors" {
	import_entries 'dir etc' $'device a\e[2J\nb'
	assert_stderr --partial '/a\x1b[2J\x0ab'
	make_tar $'file ../a\e[2J\nb' >bad.tar
	refused bad.tar 'a\x1b[2J\x0ab'
}

@test "paths past the limits, and link loops, fail the import" {
	make_tar "file $(printf 'a/%.0s' {1..256})a" >bad.tar
	refused bad.tar 'limit of 256 levels'
	make_tar "file $(printf 'a%.0s' {1..256})" >bad.tar
	refused bad.tar '255 for a name'
	make_tar 'symlink a b' 'symlink b a' 'file a/x' >bad.tar
	refused bad.tar 'entry "a/x"'
}

@test "a system inside one folder gets a warning" {
	import_entries 'dir rootfs/bin'
	assert_stderr --partial 'tar may have needed -C for this folder: /rootfs'
}
