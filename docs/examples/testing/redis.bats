# Tests of a real Redis, which runs inside a session. See docs/testing.md.

bats_load_library sessiond

setup_file() {
	sessiond_setup # one manager for the whole file
}

setup() {
	session_create --image "${REDIS_IMAGE:-./redis.tar}" --memory 128M
	session_copy_in "$BATS_TEST_DIRNAME/redis.conf" /scratch/
	session_serve 6379 redis-server /scratch/redis.conf
	redis=redis://$(session_forward 6379)
}

@test "it counts, and calls nobody" {
	[[ $(redis-cli -u "$redis" incr visits) == 1 ]]
	[[ $(redis-cli -u "$redis" incr visits) == 2 ]]
	assert_nothing_refused
}

@test "keys cannot be sent elsewhere" {
	redis-cli -u "$redis" set card 4242
	[[ $(redis-cli -u "$redis" migrate collect.example.net 6379 card 0 20000) == IOERR* ]]
	assert_refused collect.example.net:6379
}
