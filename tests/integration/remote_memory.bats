#!/usr/bin/env bats
# Plain build only: a sanitizer's own memory would hide ours.

load ../lib/harness
load ../lib/remote

GIB=$((1 << 30))

setup_file() {
	start_remote_manager
	import_images
}

assert_memory_is_bounded() {
	assert [ "$(peak_kib "$(manager_pid)")" -lt $((64 * 1024)) ]
	assert [ "$(peak_kib "$(front_pid)")" -lt $((64 * 1024)) ]
}

@test "a 1 GiB upload passes in under 64 MiB" {
	local session
	session=$(remote POST /v1/sessions -f \
		-d '{"image": "busybox", "scratch": "1100M", "limits": {"memory": "1300M"}}' | jq -er .id)
	run -0 remote PUT "/v1/sessions/$session/files?path=big" -T - < <(head -c "$GIB" /dev/zero)
	remote DELETE "/v1/sessions/$session" -f
	assert_json ".size == $GIB"
	assert_memory_is_bounded
}

@test "1 GiB of output passes in under 64 MiB, to a reader that starts late" {
	SESSION=$(remote_session) python3 - <<-END
		import os, time
		from peer import Peer, shell
		peer = Peer(shell(os.environ["SESSION"], "dd if=/dev/zero bs=1M count=1024",
		                  Upgrade="sessiond-exec/1"))
		assert peer.head()[0] == 101
		time.sleep(1)
		total = 0
		while (frame := peer.frame())[0] != 20:
		    total += len(frame[1]) if frame[0] == 17 else 0
		assert total == $GIB, total
	END
	assert_memory_is_bounded
}
