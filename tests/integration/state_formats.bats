# Today's programs open every state directory recorded in tests/state, and refuse later formats.
# Sanitized by --asan
# shellcheck disable=SC2016 # sessions expand their variables

load ../lib/harness
load ../state/fixture

setup_file() { :; }

setup() {
	needs_root "the recordings have volumes, and files of several owners"
	reset_hosts
	cd "$BATS_TEST_TMPDIR" || return
}

recordings() {
	dirname "$REPO"/tests/state/*/sessiond.sql | sort -V
}

# in_each COMMAND: with $recording opened, by a manager that sessionctl starts as options.json says.
in_each() {
	local list
	mapfile -t list < <(recordings)
	for recording in "${list[@]}"; do
		echo "in $recording"
		unpack "$recording"
		eventually has_no_sessions
		"$1"
		sessionctl shutdown
	done
}

as_holder_of() {
	as "$(token_of "$recording" "$1")" "${@:2}"
}

schema() {
	fixture schema "$SESSIONCTL_ROOT/sessiond.db"
}

check_replies() {
	local requests
	mapfile -t requests < <(jq -r '.replies | keys[]' "$recording/replies.json")
	replies "$recording" "${requests[@]}" >now.json
	prints '' fixture differences "$recording/replies.json" now.json

	jq '.["tenant volume ls"][0][0].size += 1' now.json >other.json
	run -0 fixture differences "$recording/replies.json" other.json
	assert_output --partial 'size was 16777216'
}

check_tokens() {
	local name dead=(revoked removed)
	# This host's clock may be behind the one that made the recording.
	if jq -e '.recorded_at < now' "$recording/replies.json"; then
		dead+=(expired)
	fi
	for name in "${dead[@]}"; do
		run -1 as_holder_of "$name" ls
		assert_output --partial 'expired or revoked'
	done
	assert_json '.end_reason == "host_restarted"' "$(as_holder_of tenant inspect running --json)"
	run -1 as_holder_of tenant create --image base --allow example.org
	assert_output --partial ceiling
}

check_images() {
	prints $'mine\n1000:1001 4750 1000000000\nfifo' sessionctl run --image base -- sh -ec \
		'cd /data; [ again -ef owned ]; cat link; echo; stat -c "%u:%g %a %Y" again; stat -c %F fifo'
	prints 'image /data' sessionctl run --image team/layered:1
	prints added sessionctl run --image team/layered:1 -- sh -ec '[ ! -e gone ]; cat upper'
	prints noted as_holder_of tenant run --image snapshot -- sh -ec \
		'[ ! -e /data/gone ]; cat /scratch/note'

	prints from-a-registry as_holder_of declared run --environment declared -- sh -c 'cat /data/pulled'
	declared_image_is_ready
	refute_hosts_saw
	run -1 sessionctl environment rm declared
	assert_output --partial declared
}

# A new build would write another number.
check_volume_and_build() {
	prints $'owned\n1000:1001 640\nsecond' as_holder_of tenant run --environment agent \
		--volume work:/work -- sh -ec 'cmp /work/built /data/built; touch /work/new
			cat /work/file; stat -c "%u:%g %a" /work/file; echo $KIND'
	prints "$(as_holder_of tenant inspect ended --json | jq -r .id)" as_holder_of tenant create \
		--name ended --environment agent --rootfs ephemeral --volume work:/work --label kept=yes \
		--idempotency-key first
	as_holder_of tenant volume rm work
}

check_secret() {
	import_images
	run -0 sessionctl run "${TOOLS[@]}" --secret KEY --allow api.example.com -- sh -c \
		'curl -sS -H "X-Key: $KEY" https://api.example.com/headers'
	assert_output --partial "X-Key: $SECRET_VALUE"
}

# No init can be recorded, so a new session is given the record of the one that was running.
check_adoption() {
	local id
	id=$(as_holder_of tenant create --name heir --image snapshot --secret KEY)
	stop_manager
	in_database "UPDATE sessions SET (settings, spending) =
		(SELECT settings, spending FROM sessions WHERE name = 'running') WHERE name = 'heir'"
	prints 'hello from api.example.com' sessionctl exec "$id" -- sh -c 'wget -qO- api.example.com'
	assert_json '.usage.cost == 1.5 and .budget.calls == 50' "$(sessionctl inspect "$id" --json)"
}

check_all() {
	assert_equal "$(schema)" "$fresh"
	check_replies
	check_tokens
	check_images
	check_volume_and_build
	check_secret
	check_adoption
}

@test "every recorded state directory opens with all that it held, and becomes today's format" {
	new_root
	sessionctl ls
	fresh=$(schema)
	sessionctl shutdown
	in_each check_all
}

# The tables, and the names in the directory down to each store's layout.
format_of() {
	unpack "$1"
	schema
	(cd "$SESSIONCTL_ROOT" && find . -maxdepth 2 ! -name 'sessiond.db?*' | sort)
	jq .version "$SESSIONCTL_ROOT/options.json"
}

@test "today's format has been recorded, with a row in each table" {
	record_state "$PWD/today"
	diff <(format_of "$(recordings | tail -n 1)") <(format_of today) ||
		fail 'a stored format has changed: see "Stored formats" in docs/development.md'
	unpack today
	prints '' fixture empty "$SESSIONCTL_ROOT/sessiond.db"
}

contents() {
	(cd "$SESSIONCTL_ROOT" && find . -type f ! -name sessiond.log -exec cksum {} + | sort)
}

# refused_untouched TEXT COMMAND...: the command makes a part of the newest recording a later one.
refused_untouched() {
	local before
	unpack "$(recordings | tail -n 1)"
	(cd "$SESSIONCTL_ROOT" && "${@:2}")
	before=$(contents)
	run -1 sessionctl ls
	assert_output --partial "$1"
	eventually prints "$before" contents # SQLite's own files go when the manager has ended
}

@test "a later version of any format is refused, and nothing is changed" {
	refused_untouched 'format has version 99' in_database 'PRAGMA user_version = 99'
	refused_untouched 'secrets has version 99' \
		in_database "UPDATE versions SET version = 99 WHERE area = 'secrets'"
	refused_untouched 'novel has version 1' in_database "INSERT INTO versions VALUES ('novel', 1)"
	refused_untouched 'image store has layout v99' mkdir images/v99
	refused_untouched 'volume store has layout v99' mkdir volumes/v99
	refused_untouched 'from another release' sed -i 's/"version":[0-9]*/"version":99/' options.json
}

@test "a secret that is sealed in a later form is kept, and not used" {
	unpack "$(recordings | tail -n 1)"
	in_database "UPDATE secrets SET sealed = 'v99' || substr(sealed, 3) WHERE tenant = 'operator'"
	run -1 sessionctl create --image base --secret KEY
	assert_output --partial 'a form that this release cannot read'
	fixture dump "$SESSIONCTL_ROOT/sessiond.db" | grep -q "'v99:"
}
