# The image store: formats, failures, races and crashes.

load ../lib/harness
load ../lib/archives

setup_file() {
	start_manager
}

# root.tar holds a file of 4 MiB that no other test's has, and is more than the sockets buffer.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p root/etc
	head -c 4M /dev/urandom >root/etc/large
	printf last >root/etc/last
	tar -cf root.tar -C root etc/large etc/last
}

# imports_whole FILE: it gives the tree in root/, under the file's own digest.
imports_whole() {
	prints "$(digest_of "$1")" sessionctl image import -q "$1"
	diff -r root "$(tree_of "$1")"
}

unpacker_pid() {
	pgrep -P "$(manager_pid)" -f 'session-unpack extract'
}

count_lines() {
	"$@" | wc -l
}

count_imports() {
	count_lines ls "$SESSIONCTL_ROOT/images/v1/work"
}

has_unpacked_some() {
	[[ $(work_in_progress) == */etc/large* ]]
}

# Starts an import of root.tar that waits, half sent, for the rest on descriptor 5. Sets $client.
stall_import() {
	mkfifo pipe
	sessionctl image import - --name stalled "$@" <pipe >client.log 2>&1 3>&- &
	client=$!
	exec 5>pipe
	head -c 2M root.tar >&5
	eventually has_unpacked_some
}

@test "plain, gzip, xz, zstd and bzip2 give the same tree, whatever the suffix" {
	for compress in cat gzip 'xz -0' zstd bzip2; do
		$compress <root.tar >image.tar.gz
		imports_whole image.tar.gz
	done
}

@test "several members, frames or archives, and no end padding, give the whole tree" {
	for compress in gzip 'xz -0' zstd bzip2; do
		{ head -c 1000 root.tar | $compress && tail -c +1001 root.tar | $compress; } >parts
		imports_whole parts
	done
	{ tar -c -C root etc/large && tar -c -C root etc/last; } >joined.tar
	imports_whole joined.tar
	for last in 512 4; do
		head -c $((512 + 4 * 1024 * 1024 + 512 + last)) root.tar >unpadded.tar
		imports_whole unpadded.tar
	done
}

@test "an archive that is cut or corrupt is an error, and the store is unchanged" {
	for compress in cat gzip 'xz -0' zstd bzip2; do
		$compress <root.tar >whole
		head -c 3M whole >bad
		refused bad 'cut short or damaged'
		[[ $compress != cat ]] || continue
		head -c -2 whole >bad
		refused bad 'cut short or damaged'
		printf 'not these bytes' | dd of=whole bs=1 seek=3M conv=notrunc status=none
		refused whole 'cut short or damaged'
	done
}

@test "a wrong digest is an error, and a name keeps its image" {
	sessionctl image import "$BUSYBOX_TAR" --name kept
	refused root.tar "the archive's digest is $(digest_of root.tar)" \
		--name kept --digest "$(digest_of "$BUSYBOX_TAR")"
	refused root.tar digest --digest sha256:123
	sessionctl image import root.tar --digest "$(digest_of root.tar)"
}

@test "a full disk is an error, and the space is free again" {
	new_root
	mount -t tmpfs -o size=8M,mode=700,uid="$EUID" small "$SESSIONCTL_ROOT"
	start_manager
	make_tar 'file etc/a' >small.tar
	run sessionctl image import small.tar
	[[ $output != *idmap* ]] || skip "this kernel cannot idmap a tmpfs"
	assert_success

	cp root/etc/large root/etc/second
	tar -cf twice.tar -C root .
	refused twice.tar 'No space left on device'
	assert_stderr --partial 'sessionctl image rm'
	sessionctl image import root.tar
}

@test "what is no tar archive is named" {
	: >bad
	refused bad 'empty (0 bytes)'
	printf '<!DOCTYPE html>%1000s' '' >bad
	refused bad 'a web page'
	python3 -m zipfile -c bad root
	refused bad 'a zip file'
	gzip <root.tar | gzip >bad
	refused bad 'compressed twice'
	refused root/etc/large 'not a tar archive'
	make_tar 'dir .' >bad
	refused bad 'holds no files'
}

@test "an endless run of compressed padding is refused" {
	{ cat root.tar && head -c 100M /dev/zero; } | zstd >bad
	refused bad 'far more headers or padding'
}

@test "a digest is stored once, however many import it at the same time" {
	local clients=() i inode
	new_root
	start_manager
	for i in {1..8}; do
		sessionctl image import - --name "copy-$i" <root.tar >"digest-$i" 3>&- &
		clients+=($!)
	done
	for i in "${clients[@]}"; do
		ends_with 0 "$i"
	done
	prints "$(digest_of root.tar)" sort -u digest-*
	diff -r root "$(tree_of root.tar)"

	inode=$(stat -c %i "$(tree_of root.tar)")
	sessionctl image import root.tar
	prints "$inode" stat -c %i "$SESSIONCTL_ROOT"/images/v1/trees/*
	assert_json 'length == 1 and (.[0].names | length == 9)' "$(sessionctl image ls --json)"
	prints '' work_in_progress
}

@test "an import of the same source waits for the first, unpacks nothing, and is still checked" {
	local first second third
	mkfifo pipe
	api POST '/v1/images?source=same' -f -T - <pipe >first.json 3>&- &
	first=$!
	exec 5>pipe
	head -c 2M root.tar >&5
	eventually has_unpacked_some
	api POST '/v1/images?source=same&name=second' -f -T - <root.tar >second.json 3>&- 5>&- &
	second=$!
	api POST '/v1/images?source=same&name=third' -T - <"$BUSYBOX_TAR" >third.json 3>&- 5>&- &
	third=$!
	eventually prints 3 count_imports
	prints 1 count_lines unpacker_pid
	tail -c +$((2 * 1024 * 1024 + 1)) root.tar >&5
	exec 5>&-
	for sender in "$first" "$second" "$third"; do
		ends_with 0 "$sender"
	done
	assert_json ".digest == \"$(digest_of root.tar)\" and .names == [\"second\"]" "$(cat second.json)"
	assert_json '.error.code == "conflict"' "$(cat third.json)"
	diff -r root "$(tree_of root.tar)"
}

@test "an import that waits goes on alone when the first stalls" {
	stall_import --digest "$(digest_of root.tar)"
	api POST "/v1/images?digest=$(digest_of root.tar)" -f --data-binary @root.tar
	diff -r root "$(tree_of root.tar)"
	exec 5>&-
	ends_with 1 "$client"
}

@test "a stalled import holds up no session and no other import" {
	stall_import
	prints hi sessionctl run --image "$BUSYBOX_TAR" -- echo hi
	not sessionctl image inspect stalled
	tail -c +$((2 * 1024 * 1024 + 1)) root.tar >&5
	exec 5>&-
	ends_with 0 "$client"
	diff -r root "$(tree_of root.tar)"
}

@test "the unpacker sees only its destination, and has no privilege on the host" {
	local pid
	stall_import
	pid=$(unpacker_pid)
	prints tree ls -A "/proc/$pid/root/"
	run -0 cat "/proc/$pid/status"
	assert_line --regexp '^Uid:(.[1-9][0-9]+){4}$'
	assert_line $'NoNewPrivs:\t1'
	assert_line $'Seccomp:\t2'
	assert [ "$(readlink "/proc/$pid/ns/net")" != "$(readlink /proc/self/ns/net)" ]
	exec 5>&-
	ends_with 1 "$client"
	prints '' work_in_progress
}

@test "a killed client leaves nothing" {
	local before
	before=$(store_state)
	stall_import
	kill -KILL "$client"
	eventually prints "$before" store_state
	not unpacker_pid
}

@test "a killed unpacker is an error, and leaves nothing" {
	local before
	before=$(store_state)
	stall_import
	kill -KILL "$(unpacker_pid)"
	ends_with 1 "$client"
	grep 'ended by signal 9' client.log
	prints "$before" store_state
}

@test "a killed manager takes its unpacker along, and the next one keeps only whole images" {
	local before unpacker
	new_root
	start_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	before=$(store_state)
	stall_import
	unpacker=$(unpacker_pid)
	kill_manager
	eventually gone "$unpacker"
	exec 5>&-
	ends_with 1 "$client"

	start_manager
	eventually prints "$before" store_state
	prints hi sessionctl run --image busybox -- echo hi
	imports_whole root.tar
}

@test "ls shows an image, and rm deletes its files with its last name" {
	local digest
	digest=$(digest_of root.tar)
	sessionctl image import root.tar --name one
	sessionctl image import root.tar --name team/two:v1
	assert_json ".[] | select(.digest == \"$digest\") | .bytes == 4194308 and .entries == 2 and
		(.names | sort) == [\"one\", \"team/two:v1\"]" "$(sessionctl image ls --json)"

	sessionctl image rm one
	assert_json '.names == ["team/two:v1"]' "$(sessionctl image inspect "${digest:7:12}" --json)"
	diff -r root "$(tree_of root.tar)"

	sessionctl image rm team/two:v1
	assert [ ! -e "$(tree_of root.tar)" ]
	eventually prints '' work_in_progress
	not sessionctl image inspect "$digest"
	imports_whole root.tar
}

@test "a session keeps its image when the name moves" {
	local id
	sessionctl image import "$BUSYBOX_TAR" --name moving
	id=$(sessionctl create --image moving)
	sessionctl image import root.tar --name moving
	assert_json ".digest == \"$(digest_of root.tar)\"" "$(sessionctl image inspect moving --json)"
	not sessionctl image rm "$(digest_of "$BUSYBOX_TAR")"
	prints hi sessionctl exec "$id" -- echo hi
	sessionctl destroy "$id"
}
