# The C library, the Python package and the helpers for bats, installed as their users install them.
# Plain build only: the programs that link the library here are not sanitized.

load ../lib/harness
load fixtures/common

setup_file() {
	export PREFIX=$TESTNET/prefix EXAMPLES=$REPO/docs/examples/testing
	export REDIS_IMAGE=$TESTNET/redis.tar PYTHONDONTWRITEBYTECODE=1
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib PYTHONPATH=$PREFIX/python
	export BATS_LIB_PATH=$PREFIX/lib/bats:/usr/lib/bats

	local folder=${BUILD#"$REPO"/}
	make -s -C "$REPO" -o "$folder/$(basename "$BUILD"/libsessiond.so.*)" BUILD="$folder" \
		PREFIX="$PREFIX" install-clients
	cp -r "$REPO/cli/python" "$TESTNET/python"
	python3 -m pip install -q --no-index --no-build-isolation --no-cache-dir --no-compile \
		--target "$PYTHONPATH" "$TESTNET/python"
	"$EXAMPLES/make-image" "$REDIS_IMAGE"
	isolate_fixtures
	start_tls_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox
}

teardown() {
	eventually no_fixture_is_left
}

alone() {
	env -u SESSIONCTL_ROOT "$@"
}

pytest() {
	alone python3 -m pytest -q -p no:cacheprovider "$@"
}

compile() {
	# shellcheck disable=SC2046 # the flags are words
	cc -Wall -Werror "$1" $(pkg-config --cflags --libs sessiond cmocka) -o "$BATS_TEST_TMPDIR/program"
}

# A bats of its own, which inherits nothing of this one's state.
inner_bats() {
	env -i PATH="$BUILD:/usr/bin:/bin" "${@:2}" BATS_LIB_PATH="$BATS_LIB_PATH" TMPDIR="$TMPDIR" \
		REDIS_IMAGE="$REDIS_IMAGE" SESSIOND_CGROUP_PARENT="${SESSIOND_CGROUP_PARENT-}" \
		SESSIONCTL_FIXTURE_PARENT="$SESSIONCTL_FIXTURE_PARENT" HOME="$HOME" bats --tap "$1" 3>&-
}

@test "the library has a versioned name, and exports what its header declares and no more" {
	run -0 readelf -d "$PREFIX/lib/libsessiond.so"
	assert_output --partial 'soname: [libsessiond.so.0]'
	prints "$(grep -oP '^\w.*[ *]\Ksessiond_\w+(?=\()' "$PREFIX/include/sessiond.h" | sort)" \
		sort < <(nm -D --defined-only "$PREFIX/lib/libsessiond.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }')
	prints "$(sessionctl --version)" echo "sessionctl $(pkg-config --modversion sessiond)"
	cc -std=c99 -pedantic -Werror -fsyntax-only "$PREFIX/include/sessiond.h"
}

@test "the guide's three suites pass against Redis at the same time, each with a private manager" {
	local c python
	compile "$EXAMPLES/redis_test.c"
	cd "$EXAMPLES"
	alone "$BATS_TEST_TMPDIR/program" 3>&- &
	c=$!
	pytest test_redis.py 3>&- &
	python=$!
	run -0 inner_bats redis.bats
	assert_line --partial 'ok 2 keys'
	wait "$c"
	wait "$python"
	refute_hosts_saw
}

@test "the Python client" {
	REMOTE_HOST=$(use_token "$OPERATOR_TOKEN" && echo "$SESSIONCTL_HOST") REMOTE_TOKEN=$OPERATOR_TOKEN \
		pytest "$REPO/tests/integration/fixtures/test_client.py"
}

@test "a killed pytest leaves no session, and a failed test's report shows its refusals" {
	cd "$BATS_TEST_TMPDIR"
	cat >test_killed.py <<-'END'
		def test_fails(sessiond):
		    assert sessiond.create("busybox").exec("wget -q http://collect.example.net/").exit_code == 0
	END
	cat >conftest.py <<-'END'
		import os, sessiond
		def pytest_unconfigure():
		    sessiond.Fixture().create("busybox", name="python").forward(80)
		    print(flush=True)
		    os.kill(os.getpid(), 9)
	END
	run -137 python3 -m pytest -q -p no:cacheprovider test_killed.py
	assert_output --regexp "Refused by sessiond -+.[a-z0-9_]+: refused collect.example.net:80"
	eventually has_ended python
}

@test "a killed C program leaves no session, on a remote manager too" {
	compile "$REPO/tests/integration/fixtures/owner.c"
	run -1 "$BATS_TEST_TMPDIR/program" --image nosuch
	assert_output --partial 'nosuch'
	SESSIONCTL=/nosuch run -1 "$BATS_TEST_TMPDIR/program"
	assert_output --partial 'put sessionctl on PATH'
	run -137 "$BATS_TEST_TMPDIR/program" --image busybox
	eventually has_ended "$output"
	use_token "$OPERATOR_TOKEN"
	run -137 "$BATS_TEST_TMPDIR/program" --image busybox
	eventually has_ended "$output"
}

@test "the helpers for bats reach a mock, can fail, and leave no session when killed" {
	local server
	cd "$BATS_TEST_TMPDIR"
	echo mocked >index.html
	busybox httpd -f -p 127.0.0.1:8123 3>&- &
	server=$!
	eventually curl -fs http://127.0.0.1:8123/
	sed 's/^test/@test/' >inner.bats <<-'END'
		bats_load_library sessiond
		test "mock" {
		session_create --image busybox
		session_mock api.example.com:80 8123
		session_exec wget -q http://api.example.com/index.html
		session_copy_out index.html out:put
		assert_nothing_refused
		sessiond_teardown
		[[ $(sessionctl ls) != *$SESSION* ]]
		}
		test "refused" {
		session_create --image busybox
		run session_exec wget -q http://collect.example.net/
		assert_nothing_refused
		}
		test "not refused" {
		session_create --image busybox
		assert_refused collect.example.net
		}
		test "killed" {
		session_create --image busybox --name bats
		kill -KILL $$
		}
	END
	run -1 inner_bats inner.bats SESSIONCTL_ROOT="$SESSIONCTL_ROOT"
	kill "$server"
	assert_line 'ok 1 mock'
	assert_line 'not ok 2 refused'
	assert_line --partial '# refused collect.example.net:80'
	assert_line 'not ok 3 not refused'
	prints mocked cat out:put
	eventually has_ended bats
}
