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

# Each byte comes back through the FIFO before the next is sent, so each earns a frame of its own.
@test "acknowledgements of input do not pile up for a client that reads none" {
	needs_root "it uses the manager's socket itself"
	cd "$BATS_TEST_TMPDIR"
	mkfifo fifo
	SESSION=$(sessionctl create --image busybox --mount .:/m:rw) python3 - <<-'END'
		import os, socket, struct
		from peer import shell
		SENT, HIGH_WATER, FRAME, ACK = 40000, 256 * 1024, 9, 19
		link = socket.socket(socket.AF_UNIX)
		link.connect(os.environ["SESSIONCTL_ROOT"] + "/sessiond.sock")
		link.sendall(shell(os.environ["SESSION"], "exec cat >/m/fifo", Upgrade="sessiond-exec/1"))
		with open("fifo", "rb", 0) as fifo, link.makefile("rb") as replies:
		    for _ in range(SENT):
		        link.sendall(struct.pack(">BI", 1, 1) + b"x")
		        assert fifo.read(1) == b"x"
		    while replies.readline().strip():
		        pass
		    counts = []
		    while sum(counts[-1:]) < SENT:
		        kind, length = struct.unpack(">BI", replies.read(5))
		        payload = replies.read(length)
		        if kind == ACK:
		            counts.append(sum(counts[-1:]) + int.from_bytes(payload, "big"))
		assert len(counts) * FRAME < HIGH_WATER * 1.2, len(counts)
	END
}
