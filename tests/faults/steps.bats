# Every step of create, exec, import and destroy fails in turn: `make test-faults`.
# STEPS=REGEX chooses among them. What each led to is kept in $BUILD/test-logs/faults/.

load ../lib/harness
load ../lib/trials

: "${STEPS:=.}"

teardown() {
	local kept=$BUILD/test-logs/faults/${BATS_TEST_DESCRIPTION//[^a-z]/-}
	[[ -e outcomes ]] || return 0
	install -D -m 644 outcomes "$kept"
	awk -F '\t' '/^[0-9]/ { met++; refused += $5 != 0 }
		END { printf "# %d steps, %d reached, %d ended in an error\n", NR, met, refused }' outcomes >&3
}

@test "create" {
	sweep "$STEPS" try_create
}

@test "create with mounts, a volume and limits" {
	local folder=$BATS_TEST_TMPDIR/source
	needs_root "volumes need it"
	mkdir -p "$folder/inner"
	sessionctl volume create kept --size 16M
	sweep "$STEPS" try_create --rootfs ephemeral --cpus 0.5 --memory 64M --pids 50 --ttl 1h \
		--mount "$folder:/ro" --mount "$folder:/rw:rw" --mount "$folder:/ro/inner:cow" \
		--volume kept:/kept -e NAME=value
}

@test "exec" {
	sweep "$STEPS" try_exec
}

@test "exec as another user, on a terminal" {
	sweep "$STEPS" try_exec --user nobody --tty --workdir /tmp --timeout 1m
}

@test "exec in the background" {
	sweep "$STEPS" try_background_exec
}

@test "import" {
	make_small_archive
	sweep "$STEPS" try_import small.tar.gz
}

@test "destroy" {
	sweep "$STEPS" try_destroy
}
