#!/usr/bin/env bats
# Single files, and the operations on names. Trees are in files_trees.bats.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions
# shellcheck disable=SC2030,SC2031 # each test has a session of its own in $S

load ../lib/harness
load files

# stall_upload PATH: starts an upload that waits for ever after 1 MiB, and sets $uploader.
stall_upload() {
	rm -f body && mkfifo body
	curl -sS --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" -T - \
		"http://localhost/v1/sessions/$S/files?path=$1" <body >reply 2>&1 3>&- &
	uploader=$!
	exec 5>body
	head -c 1M /dev/zero >&5
	eventually pgrep -x session-files
}

@test "bytes make the round trip, and a write makes its parents" {
	head -c 3000000 /dev/urandom >sent
	files 200 PUT '?path=/scratch/a/b/c.bin' -T sent
	assert_json '.name == "c.bin" and .type == "file" and .size == 3000000 and .mode == "0644"'
	fetch '?path=a/b/c.bin' | cmp - sent
	inside 'cat /scratch/a/b/c.bin' | cmp - sent
	files 200 PUT '?path=/tmp/empty&mode=751&mtime=1700000000' -d ''
	assert_json '.size == 0 and .mode == "0751" and .mtime == "2023-11-14T22:13:20.000Z"'
	files 200 GET '?path=/tmp/empty'
	assert_output ''
	files 200 PUT '?path=/root/on-the-overlay' -d text
	prints $'a\nempty\non-the-overlay' inside 'ls -A /scratch; ls -A /tmp; ls -A /root'
}

@test "every operation works on an image with no program" {
	local S
	mkdir empty && touch empty/note && tar -C empty -cf empty.tar .
	api POST '/v1/images?name=nothing' -f -T empty.tar >/dev/null
	S=$(api POST /v1/sessions -d '{"image": "nothing"}' | jq -r .id)
	files 200 POST '/mkdir?path=d'
	files 200 PUT '?path=d/f' -d hello
	files 200 POST '/move?path=d&to=/tmp/e'
	fetch '/tree?path=/tmp/e' >e.tar
	files 200 PUT '/tree?path=g' -T e.tar
	files 200 GET '/list?path=g'
	files 200 GET '/stat?path=g/f'
	prints hello fetch '?path=g/f'
	files 200 DELETE '?path=g&recursive=true'
	logged 'map(.type)[1:] == ["file.mkdir", "file.write", "file.move", "file.read_tree",
		"file.write_tree", "file.list", "file.stat", "file.read", "file.remove"]'
	logged '.[3] | .path == "d" and .to == "/tmp/e" and .by == "local"'
}

@test "a bad request gets a fitting status and its cause, and changes nothing" {
	local code method rest cause
	inside 'mkdir -p full/x; touch file; mkfifo fifo; ln -s loop loop'
	while IFS='|' read -r code method rest cause; do
		files "$code" "$method" "$rest"
		says "$cause"
	done <<-END
		400|GET||no path
		400|GET|?path=$(printf 'a%.0s' {1..4096})|4095
		400|PUT|?path=new/$(printf 'a%.0s' {1..256})|too long
		400|PUT|?path=x&mode=888|octal
		400|PUT|?path=x&mode=17777|octal
		400|PUT|?path=x&mtime=soon|mtime
		400|GET|?path=file&user=nosuch|nosuch
		400|GET|?path=file&user=%ff|user
		400|GET|/list?path=.&page=zz|page
		400|POST|/move?path=file|to
		400|POST|/move?path=full&to=full/x/new/y|cannot move
		400|DELETE|?path=full/x/..&recursive=true|not in a name
		403|PUT|?path=/etc/new|Read-only
		403|POST|/mkdir?path=/new/er|Read-only
		403|DELETE|?path=/bin/sh|Read-only
		403|POST|/move?path=/bin/busybox&to=mine|Read-only
		404|GET|?path=nothing|nothing
		404|GET|/stat?path=nothing|nothing
		404|GET|/list?path=nothing|nothing
		404|GET|/tree?path=nothing|nothing
		404|DELETE|?path=nothing|nothing
		404|POST|/move?path=nothing&to=new/x|nothing
		409|GET|?path=full|folder
		409|PUT|?path=full|folder
		409|PUT|?path=new/|folder
		409|PUT|?path=file/x|Not a directory
		409|GET|?path=fifo|not a regular file
		409|PUT|?path=fifo|not a regular file
		409|GET|?path=/dev/zero|not a regular file
		409|PUT|?path=/dev/null|not a regular file
		409|GET|?path=loop|symbolic links
		409|PUT|?path=loop|never end
		409|GET|/list?path=fifo|Not a directory
		409|GET|/tree?path=fifo|Not a directory
		409|POST|/mkdir?path=file|Not a directory
		409|POST|/move?path=file&to=fifo|replace=true
		409|POST|/move?path=file&to=full&replace=true|Is a directory
		409|DELETE|?path=full|recursive=true
		409|DELETE|?path=/scratch&recursive=true|mount point
		409|DELETE|?path=/&recursive=true|mount point
	END
	prints '. ./fifo ./file ./full ./full/x ./loop' inside 'find . | sort | xargs'
	files 400 GET '?path=file' --http1.0
	logged 'map(select(.operation)) | group_by(.operation) | length > 30 and all(last.type == "file.failed")'
	api DELETE "/v1/sessions/$S"
	files 409 GET '?path=file'
	assert_json '.error.code == "session_ended"'
}

@test "links are resolved inside the session" {
	echo host >secret
	inside "ln -s $PWD/secret absolute; ln -s ../../..$PWD/secret climbing; ln -s /tmp/new/f dangling"
	files 404 GET '?path=absolute'
	files 404 GET '?path=climbing'
	files 404 GET "?path=/../..$PWD/secret"
	api PUT "/v1/sessions/$S/files?path=absolute" -d session
	prints host cat secret
	files 200 PUT '?path=dangling' -d through
	prints through inside 'test -L dangling && cat /tmp/new/f'
	files 200 GET '/stat?path=dangling'
	assert_json '.type == "symlink" and .target == "/tmp/new/f"'
	files 200 GET '/stat?path=dangling&follow=true'
	assert_json '.type == "file" and .name == "dangling"'
	files 200 DELETE '?path=dangling&recursive=true'
	prints through fetch '?path=/tmp/new/f'
}

@test "nothing of an operation's own process, or of init, shows through /proc" {
	local path
	inside 'ln -s /proc/self/environ link'
	for path in link /proc/{self,1}/{mem,maps,environ,exe} /proc/1/fd/5; do
		files 403 GET "?path=$path"
		files 403 PUT "?path=$path" -d x
	done
	files 403 PUT '?path=/dev/stdout' -d x
	files 409 GET '?path=/dev/stdin'
	files 403 GET '/list?path=/proc/self/fd'
	files 403 GET '/stat?path=/proc/self/exe'
	files 403 GET '/tree?path=/proc/self'
	fetch '/tree?path=/' | tar -t >names
	prints ./proc/ grep '^./proc' names

	stall_upload waiting
	prints '0 1 2' bash -c 'find "/proc/$1/fd" -lname "pipe:*" -printf "%f\n" | xargs' _ "$(pgrep -x session-files)"
	prints '' find "/proc/$(pgrep -x session-files)/fd" -lname 'socket:*' -o -lname '/memfd:*'
	run -1 inside 'cat /proc/$(pidof session-files)/environ'
	assert_output --partial 'Permission denied'
	exec 5>&-
	ends_with 0 "$uploader"
}

@test "an operation has the rights of the user that it names" {
	inside 'umask 077; echo x >private; mkdir closed; echo old >theirs; chown 7:8 theirs; chmod 640 theirs'
	files 403 GET '?path=private&user=1000'
	files 403 PUT '?path=private&user=1000' -d y
	files 403 DELETE '?path=private&user=1000'
	files 403 GET '/list?path=closed&user=1000'
	files 200 PUT '?path=mine/f&user=1000:2000' -d y
	assert_json '.uid == 1000 and .gid == 2000'
	prints 1000:2000 inside 'stat -c %u:%g mine'
	files 200 PUT '?path=theirs' -d new
	assert_json '.uid == 7 and .gid == 8 and .mode == "0640"'
	logged 'any(.type == "file.write" and .user == "1000:2000" and .path == "mine/f")'
}

@test "a cut upload leaves the old file whole, and nothing else" {
	local cut path
	inside 'echo old >kept'
	for cut in client monitor manager; do
		for path in kept new/er/file; do
			stall_upload "$path"
			case $cut in
			client) kill "$uploader" ;;
			monitor) kill -KILL "$(ps -o ppid= -p "$(pgrep -x session-files)" | xargs)" ;;
			manager) kill_manager && start_manager 5>&- ;;
			esac
			eventually not pgrep -x session-files
			exec 5>&-
			wait "$uploader" || true
			prints $'kept\nold' inside 'ls -A; cat kept'
		done
	done
}

@test "a full scratch is 507, and the old file stays" {
	inside 'echo old >kept'
	truncate -s 40M large
	files 507 PUT '?path=kept' -T large
	says 'No space left'
	prints $'kept\nold' inside 'ls -A; cat kept'
}

@test "a download that fails part-way does not look complete" {
	local rest
	for rest in '?path=d/large' '/tree?path=d'; do
		inside 'mkdir -p d; truncate -s 1G d/large'
		fetch "$rest" | {
			head -c 1 >/dev/null
			inside 'truncate -s 0 d/large'
			cat >/dev/null
		}
		assert_equal "${PIPESTATUS[0]}" 18
		logged 'map(select(.type | startswith("file."))) | last
			| .type == "file.cut" and (.reason | contains("shrank"))'
	done
}

@test "1 GiB each way passes in little memory" {
	local S
	mkdir out && truncate -s 1G large
	S=$(new_session "\"limits\": {\"memory\": \"128M\"},
		\"mounts\": [{\"source\": \"$PWD/out\", \"target\": \"/out\", \"mode\": \"rw\"}]")
	files 200 PUT '?path=/out/large' -T large
	fetch '?path=/out/large' | { sleep 1 && cmp - large; }
	rm out/large
	manager_peak_is_small
}

@test "a list comes in pages, in order, with every name's bytes" {
	local page=''
	inside 'mkdir d; cd d; touch $(seq 1000 1249) "$(printf "caf\351")" "$(printf "new\nline")"; mkdir sub; mkfifo z'
	while files 200 GET "/list?path=d&limit=60$page"; do
		jq -c '.data[]' <<<"$output" >>entries
		page="&page=$(jq -er .next_page <<<"$output")" || break
	done
	assert_json 'map(.name) == [range(1000; 1250) | tostring] + ["caf\ufffd", "new\nline", "sub", "z"]
		and .[250].name_base64 == "Y2Fm6Q==" and map(.type)[251:] == ["file", "directory", "fifo"]' \
		"$(jq -s . entries)"
	files 200 GET '?path=d/caf%e9'
	logged 'last | .path_base64 == "ZC9jYWbp"'
	files 200 GET '/list?path=d/sub'
	assert_json '. == {data: [], next_page: null}'

	inside 'mkdir e; t=$(printf %04000d 0); for i in $(seq 100); do ln -s $t e/$i; done'
	files 200 GET '/list?path=e&limit=1000'
	jq -e '.next_page and (.data | length) < 100' <<<"$output"
}

@test "mkdir, move and remove" {
	files 200 POST '/mkdir?path=a/b/&mode=700'
	assert_json '.name == "b" and .type == "directory" and .mode == "0700"'
	files 200 POST '/mkdir?path=a/b&mode=777'
	assert_json '.mode == "0700"'
	inside 'echo 1 >one; echo 2 >two; mkdir /tmp/keep; touch /tmp/keep/f; ln -s /tmp/keep a/b/link'
	files 200 POST '/move?path=one&to=two&replace=true'
	files 200 POST '/move?path=two&to=/tmp/x/y/two'
	files 200 DELETE '?path=a&recursive=true'
	assert_json '.name == "a"'
	prints $'f\n1' inside 'ls -A; ls /tmp/keep; cat /tmp/x/y/two'
}

@test "a move between mounts keeps links, owners, modes and times, or else the source" {
	local facts='find . | sort | xargs stat -c "%N %F %a %u:%g %h %Y"' before
	inside 'mkdir -p t/ro; cd t; echo x >ro/f; ln ro/f hard; ln -s ro/f soft; chown 7:8 ro/f; chmod 555 ro; touch -d 2001-02-03 ro hard .'
	before=$(inside "cd t && $facts")
	files 200 POST '/move?path=t&to=/tmp/t'
	prints "$before" inside "test ! -e t && cd /tmp/t && $facts"

	inside 'head -c 20m /dev/zero >/tmp/t/large'
	files 507 POST '/move?path=/tmp/t&to=new/t'
	prints 20971520 inside 'ls -A; stat -c %s /tmp/t/large'
}

@test "a session with no process to spare gives 429" {
	local S
	S=$(new_session '"limits": {"pids": 8}')
	api POST "/v1/sessions/$S/exec" -d '{"argv": ["sh", "-c", "for i in 1 2 3 4 5; do sleep 300 & done; wait"], "background": true}'
	eventually prints 5 running 'sleep 300'
	files 429 GET '/stat?path=/'
	says pids
	api DELETE "/v1/sessions/$S"
}
