#!/usr/bin/env bats
# Folders as tar archives, into and out of a session.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load ../lib/archives
load files

make_odd_tree() {
	local long
	long=$(printf 'n%.0s' {1..255})
	mkdir -p "odd/$long/$long" odd/{empty,read-only/inner}
	head -c 300000 /dev/urandom >"odd/$long/$long/$long"
	(cd odd && touch $'latin-\xe9' $'compos\xc3\xa9' $'decompose\xcc\x81' $'new\nline' ' space ')
	echo text >odd/read-only/inner/script
	ln "odd/$long/$long/$long" odd/hard
	ln odd/$'latin-\xe9' odd/$'hard-\xff'
	ln -s "$long/$long/"$'\xfe' odd/dangling
	ln -s /etc odd/absolute
	mkfifo odd/fifo
	chmod 4751 odd/read-only/inner/script
	chmod 555 odd/read-only{,/inner}
	find odd -exec touch -h -d '2001-02-03 04:05:06' {} +
}

facts() (
	cd "$1" && find . -printf '%p %y %m %n %l %Ts\n' -type f -exec cksum {} + | LC_ALL=C sort
)

contents() {
	inside 'find . -type f | sort | xargs grep ""; find . | sort | xargs'
}

@test "a tree survives the round trip, from GNU tar's and Python's formats, as any user" {
	local kind user
	make_odd_tree
	tar -C odd --format=gnu -cf gnu.tar .
	LC_ALL=C.UTF-8 tar -C odd --format=pax -cf pax.tar .
	python3 -c 'import tarfile
with tarfile.open("python.tar", "w") as archive: archive.add("odd", ".")'
	for kind in gnu pax python; do
		for user in 0 1000; do
			files 200 PUT "/tree?path=$kind$user/copy&user=$user" -T "$kind.tar"
			mkdir "$kind$user"
			fetch "/tree?path=$kind$user/copy&user=$user" | tee back.tar | tar -C "$kind$user" -xp
			diff -a <(facts odd) <(facts "$kind$user")
		done
	done
	python3 -c 'import tarfile; tarfile.open("back.tar").extractall("by-python")'
	cmp odd/hard by-python/hard
	prints 1000 inside 'find pax1000 -exec stat -c %u {} + | sort -u'
}

@test "a sparse file stays sparse" {
	local format
	truncate -s 1G sparse && echo end >>sparse && truncate -s 2G sparse
	for format in gnu pax; do
		tar --sparse --format=$format -cf sparse.tar sparse
		files 200 PUT "/tree?path=$format" -T sparse.tar
		prints $'2147483648\nend' inside "stat -c %s $format/sparse; dd if=$format/sparse bs=4 skip=268435456 count=1 2>/dev/null"
	done
}

@test "an upload merges, and replaces a link in place of following it" {
	inside 'mkdir -m 700 d; echo old >d/a; echo other >d/b; echo target >t; ln -s ../t d/l'
	make_tar 'dir . mode=700' 'dir d mode=755' 'file d/a first' 'file d/a new' 'hardlink d/a d/a' \
		'file d/l own' 'file /deep/er/f rooted' >x.tar
	files 200 PUT '/tree?path=/scratch' -T x.tar
	assert_json '.name == "scratch" and .mode == "1777"'
	prints './d/a:new ./d/b:other ./d/l:own ./deep/er/f:rooted ./t:target 700' \
		inside '{ find . -type f | sort | xargs grep ""; stat -c %a d; } | xargs'
}

@test "a bad archive is refused whole" {
	local code entries cause before list
	inside 'mkdir d; echo old >f; echo old >kept; ln -s /tmp link'
	before=$(contents)
	while IFS='|' read -r code entries cause; do
		IFS=, read -ra list <<<"$entries"
		make_tar 'file kept new' 'file added new' "${list[@]}" >x.tar
		files "$code" PUT '/tree?path=.' -T x.tar
		says "$cause"
		prints "$before" contents
	done <<-END
		400|file ../tmp/x y|".."
		400|hardlink x ../f|".."
		400|hardlink x /etc/passwd|no earlier entry
		400|dir a,hardlink x a|folder
		400|symlink s /tmp,file s/x y|beneath a link
		400|symlink s /etc,hardlink x s/passwd|beneath a link
		400|device null|device
		400|dir a,file a y|folder
		400|file . y|folder
		400|file $(printf 'n%.0s' {1..256}) y|255
		400|file $(printf 'd/%.0s' {1..257})f y|256
		409|file d y|folder in the session
		409|file f/x y|folder in the archive
		409|file link/x y|folder in the archive
	END
	prints '' inside 'ls -A /tmp'
}

@test "a body that is not one whole archive is refused, and leaves no parent" {
	local body
	make_tar 'file a 1' 'file b 2' >whole.tar
	: >empty
	echo hello >text
	gzip <whole.tar >compressed
	head -c 1024 whole.tar >between-entries
	head -c 1300 whole.tar >in-a-header
	head -c 1536 whole.tar >in-a-file
	cat whole.tar whole.tar >twice
	for body in empty text compressed between-entries in-a-header in-a-file twice; do
		files 400 PUT '/tree?path=new/er' -T "$body"
		says 'not a whole tar archive'
		prints '' inside 'ls -A'
	done
	head -c 10240 /dev/zero >no-entries
	files 200 PUT '/tree?path=new/er' -T no-entries
}

@test "an upload that is cut, or does not fit, leaves nothing" {
	local uploader
	mkdir -p tree/ro && truncate -s 40M tree/ro/large && chmod 555 tree/ro && tar -C tree -cf x.tar .
	files 507 PUT '/tree?path=.&user=1000' -T x.tar
	prints '' inside 'ls -A'

	mkfifo body
	curl -sS --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" -T - \
		"http://localhost/v1/sessions/$S/files/tree?path=." <body 3>&- &
	uploader=$!
	exec 5>body
	head -c 1M x.tar >&5
	eventually inside 'ls .sessiond-*/top/ro/large'
	kill "$uploader"
	exec 5>&-
	eventually prints '' inside 'ls -A'
	eventually logged 'any(.type == "file.failed" and .seq > 4)'
}

@test "an upload that may not write one place, or that reaches another mount, writes none" {
	local S
	S=$(new_session '"rootfs": "ephemeral"')
	make_tar 'file a 1' 'file closed/b 2' 'file z 3' >x.tar
	inside 'mkdir closed'
	files 403 PUT '/tree?path=.&user=1000' -T x.tar
	prints closed inside 'ls -A'
	make_tar 'file opt/a 1' 'file tmp/b 2' >x.tar
	files 409 PUT '/tree?path=/' -T x.tar
	says '/tmp is a mount point'
	not inside 'ls /opt/a'
	make_tar 'file opt/a 1' 'file etc/b 2' >x.tar
	files 200 PUT '/tree?path=/' -T x.tar
	prints 12 inside 'cat /opt/a /etc/b'
}

@test "a host folder of root's takes an upload, without its setuid bits" {
	local S
	mkdir out
	S=$(new_session "\"mounts\": [{\"source\": \"$PWD/out\", \"target\": \"/out\", \"mode\": \"rw\"}]")
	make_tar 'file a 1 mode=4755' >x.tar
	files 200 PUT '/tree?path=/out' -T x.tar
	files 200 PUT '?path=/out/b&mode=6755' -d 2
	prints $'755\n755' stat -c %a out/a out/b
}

@test "a download names what its user may not read, and a tree that is too deep" {
	inside 'mkdir d; touch d/secret; chmod 600 d/secret; mkdir -p $(printf "e/%.0s" $(seq 260))'
	files 403 GET '/tree?path=d&user=1000'
	says secret
	run fetch '/tree?path=e'
	assert_failure
	logged 'last | .reason | contains("256 folders deep")'
}
