# Packing a state directory, and opening it again. A recording is a folder:
#   sessiond.sql   the database
#   files.tar.gz   all else, less busybox, which is the host's
#   tokens.json    the tokens that were given out
#   replies.json   what the release that made it answered, once it had opened it again

CENTURY=36500d

fixture() {
	"$REPO/tests/state/fixture.py" "$@"
}

# as TOKEN ARGUMENT...: sessionctl, through the port that options.json names.
as() {
	SESSIONCTL_HOST=http://127.0.0.1:$(listening_port) SESSIONCTL_TOKEN=$1 sessionctl "${@:2}"
}

# The config file is the operator's, not stored state. Nothing that was recorded may expire.
configure() {
	printf '%s\n' "retention: {age: $CENTURY}" "network: {trust_store: $TESTNET/ca.pem}" \
		'declared: [declared.yaml]' >"$SESSIONCTL_ROOT/config.yaml"
}

# pack FOLDER: with nothing of this host's, as after a reboot.
pack() {
	local copy=$PWD/copy
	mkdir -p "$1"
	cp -a --sparse=always "$SESSIONCTL_ROOT" "$copy"
	SESSIONCTL_ROOT=$copy in_database "UPDATE sessions SET cgroup = NULL, boot_id = 'earlier'
		WHERE ended_at IS NULL; UPDATE sessions SET warnings = '[]'"
	fixture dump "$copy/sessiond.db" >"$1/sessiond.sql"
	tar -czf "$1/files.tar.gz" --sparse --numeric-owner --xattrs --sort name -C "$copy" \
		--exclude={'sessiond.*',run,config.yaml,busybox,device} .
	jq -Rn '[inputs | {(input_filename | ltrimstr("token.")): .}] | add' token.* >"$1/tokens.json"
}

# unpack FOLDER: into a new state directory.
unpack() {
	local shell
	new_root
	tar -xpf "$1/files.tar.gz" --numeric-owner --xattrs -C "$SESSIONCTL_ROOT"
	fixture load "$SESSIONCTL_ROOT/sessiond.db" <"$1/sessiond.sql"
	find "$SESSIONCTL_ROOT/images" -lname busybox | while read -r shell; do
		cp "$(command -v busybox)" "${shell%/*}/"
	done
	configure
}

# token_of FOLDER NAME
token_of() {
	jq -er --arg name "$2" '.[$name]' "$1/tokens.json"
}

# replies FOLDER REQUEST...: each is a token's name and sessionctl's arguments. Prints one object.
replies() {
	local request words
	for request in "${@:2}"; do
		read -ra words <<<"$request"
		as "$(token_of "$1" "${words[0]}")" "${words[@]:1}" --json |
			jq -s --arg request "$request" '{($request): .}'
	done | jq -s add
}

has_no_sessions() {
	prints '[]' sessionctl ls --json
}
