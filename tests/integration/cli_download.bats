# cp from a session that sends what an honest one never would. A false manager plays it.

load ../lib/harness
load ../lib/remote
load ../lib/archives

setup_file() { :; }

setup() {
	mock=$BATS_TEST_TMPDIR/mock
	mkdir -p "$mock" "$BATS_TEST_TMPDIR"/here/{outside,out}
	cd "$BATS_TEST_TMPDIR/here" || return
	umask 022
	echo old | tee outside/precious out/kept >/dev/null
	before=$(state)
	echo '{"type": "directory"}' >"$mock/entry"
	use_false_manager "$mock"
}

teardown() {
	kill "${server?}"
}

state() {
	find . \( -type d -printf '%m %p\n' \) -o -printf '%y %m %n %s %T@ %p\n' | sort
}

# refused PART ENTRY...: nothing of such an archive stays, not even its good first file.
refused() {
	make_tar 'dir .' 'file ./kept new' "${@:2}" >"$mock/body"
	run -1 sessionctl cp s:/d/. out
	assert_output --partial "$1"
	prints "$before" state
}

@test "no entry reaches outside the destination" {
	refused '".."' 'file ../../../outside/precious new'
	refused '".."' 'dir a' 'file a/../../x new'
	refused absolute "file $PWD/outside/precious new"
	refused 'not in a folder' "symlink l $PWD/outside" 'file l/precious new'
	refused 'not in a folder' 'symlink l ../../../outside' 'dir l/made'
	refused 'File exists' "symlink l $PWD/outside/precious" 'file l new'
	refused 'File exists' "symlink l $PWD/outside" 'dir l mode=777'
	refused absolute "hardlink h $PWD/outside/precious"
	refused '".."' 'hardlink h ../../../outside/precious'
	refused 'not in a folder' "symlink l $PWD/outside" 'hardlink h l/precious'
	refused 'not a folder' "symlink . $PWD/outside"

	make_tar 'dir .' 'file ./kept new' "symlink l $PWD/outside/precious" 'hardlink h l' >"$mock/body"
	sessionctl cp s:/d/. out
	prints newold cat out/kept outside/precious
	prints 1 stat -c %h outside/precious
}

@test "devices, set-id bits and owners are dropped, and the destination keeps its mode" {
	make_tar 'dir . mode=777' 'device null' 'file f x mode=6755 uid=7 gid=7' 'dir d mode=2000' >"$mock/body"
	chmod 700 out
	run -0 sessionctl cp s:/d/. out
	assert_output --partial 'left out: 1'
	prints $'out 700\nout/d 700\nout/f 755\nout/kept 644' \
		eval "find out -uid $EUID -printf '%p %m\n' | sort"
}

@test "the session does not choose the name" {
	echo '{"type": "file", "name": "../outside/precious", "mode": "4755"}' >"$mock/entry"
	echo new >"$mock/body"
	sessionctl cp s:/report out
	prints $'new\nold' cat out/report outside/precious
	prints 755 stat -c %a out/report
}

@test "a download that is cut, or is no archive, leaves the old files whole" {
	echo garbage >"$mock/body"
	run -1 sessionctl cp s:/d/. out
	touch "$mock/cut"
	refused 'cut short'
	echo '{"type": "file"}' >"$mock/entry"
	run -1 sessionctl cp s:/kept out
	assert_output --partial 'cut short'
	run -1 sessionctl cp s:/kept -
	prints "$before" state
}

@test "a download that is killed leaves nothing behind" {
	make_tar 'dir .' 'file kept new' >"$mock/body"
	touch "$mock"/{cut,stall}
	sessionctl cp s:/d/. out 3>&- &
	eventually compgen -G 'out/.sessionctl-*/new/kept'
	kill -KILL $!
	eventually prints "$before" state
}

@test "a URL's path goes before every route, and the token only in its header" {
	echo '{"data": []}' >"$mock/body"
	SESSIONCTL_HOST=$SESSIONCTL_HOST/base/ SESSIONCTL_TOKEN=$SESSIONCTL_TOKEN$'\r\n' sessionctl ls
	run -0 cat "$mock/requests"
	assert_line 'GET /base/v1/sessions HTTP/1.1'
	prints "Authorization: Bearer $SESSIONCTL_TOKEN" grep sdt_ "$mock/requests"
}
