# Sessions for bats tests: `bats_load_library sessiond`.
#
# A session ends with the process that made it, however that ends: with its test, or with its file
# if setup_file made it. The session_* functions act on $SESSION, and so does plain
# `sessionctl exec "$SESSION"`. None of them needs another library.

# sessiond_setup [--private]: opens a fixture for this test or file, unless it has one. A fixture
# that is opened in setup_file lends its manager to the tests. Do not call it in a subshell.
# shellcheck disable=SC2120 # its callers are elsewhere
sessiond_setup() {
	local folder
	[[ ${_SESSIOND_OWNER-} != "$$" ]] || return 0
	folder=$(_sessionctl fixture start "$$" "$@") || return
	_SESSIOND_OUTER=${SESSIONCTL_FIXTURE-} _SESSIOND_OWNER=$$
	export SESSIONCTL_FIXTURE=$folder
}

# sessiond_teardown: ends this test's or file's sessions now, and returns when they are gone.
sessiond_teardown() {
	local folder=${SESSIONCTL_FIXTURE-}
	[[ ${_SESSIOND_OWNER-} == "$$" ]] || return 0
	SESSIONCTL_FIXTURE=$_SESSIOND_OUTER _SESSIOND_OWNER=
	_sessionctl fixture stop "$folder"
}

# session_create OPTION...: as `sessionctl create`. Sets and exports SESSION.
session_create() {
	# shellcheck disable=SC2119 # no options are meant
	sessiond_setup || return
	SESSION=$(_sessionctl create "$@") || return
	export SESSION
}

# session_exec [EXEC OPTION...] COMMAND...
session_exec() {
	_sessionctl exec "${SESSION:?call session_create first}" "$@"
}

# session_copy_in FROM TO, session_copy_out FROM TO: by the rules of `sessionctl cp`.
session_copy_in() {
	_sessionctl cp "$(_sessiond_local "${1:?}")" "${SESSION:?call session_create first}:${2:?}"
}

session_copy_out() {
	_sessionctl cp "${SESSION:?call session_create first}:${1:?}" "$(_sessiond_local "${2:?}")"
}

# session_serve PORT [EXEC OPTION...] COMMAND...: starts a server, and waits for its port, for
# $SESSIOND_WAIT or 30s. Sets SESSION_SERVER to its exec id.
session_serve() {
	SESSION_SERVER=$(session_exec -d -n "${@:2}") || return
	export SESSION_SERVER
	_sessionctl await --timeout "${SESSIOND_WAIT:-30s}" "$SESSION" "$1" "$SESSION_SERVER"
}

# session_forward PORT: prints a 127.0.0.1:PORT that leads there while the session lasts.
session_forward() {
	local address
	if read -r address < <(_sessiond_forward "${SESSION:?call session_create first}" "${1:?}") &&
		[[ $address == 127.0.0.1:* ]]; then
		echo "$address"
	else
		echo "${address:-sessionctl port failed}" >&2
		return 1
	fi
}

# session_mock NAME[:PORT] PORT: lets the session reach NAME, which leads to PORT on our 127.0.0.1.
session_mock() {
	_sessionctl mock "${SESSION:?call session_create first}" "$@"
}

# assert_nothing_refused: fails, and lists them, if the session has had refusals.
assert_nothing_refused() {
	local refusals
	refusals=$(_sessionctl refusals "${SESSION:?call session_create first}") || return
	[[ -n $refusals ]] || return 0
	echo "$refusals" >&2
	return 1
}

# assert_refused HOST[:PORT]
assert_refused() {
	local refusals
	refusals=$(_sessionctl refusals "${SESSION:?call session_create first}") || return
	[[ $'\n'$refusals != *$'\n'"refused ${1:?}:"* ]] || return 0
	printf '%s\n' "expected a refusal of $1" "${refusals:-nothing was refused}" >&2
	return 1
}

_sessionctl() {
	"${SESSIONCTL:-sessionctl}" "$@"
}

_sessiond_local() {
	if [[ $1 == /* ]]; then printf %s "$1"; else printf ./%s "$1"; fi
}

# bats waits for whoever holds one of its descriptors.
_sessiond_forward() {
	local fd
	trap - DEBUG ERR
	for fd in /proc/"$BASHPID"/fd/*; do
		fd=${fd##*/}
		((fd <= 2)) || exec {fd}>&-
	done
	exec "${SESSIONCTL:-sessionctl}" port -q "$@" </dev/null 2>&1
}
