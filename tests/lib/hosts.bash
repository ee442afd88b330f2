# The test hosts that tests/lib/testnet starts: their records, their logs, and further servers.

# Forgets what the hosts saw, and the records that a test changed.
reset_hosts() {
	: >"$TESTNET/hosts.log"
	: >"$TESTNET/dns.log"
	cp "$REPO/tests/lib/hosts/zone" "$TESTNET/zone.new"
	mv "$TESTNET/zone.new" "$TESTNET/zone"
}

# dns_set NAME [TYPE VALUE...]: replaces all of a name's records, or removes them.
dns_set() {
	local value
	{
		awk -v name="$1" '$1 != name' "$TESTNET/zone"
		for value in "${@:3}"; do
			echo "$1 $2 $value"
		done
	} >"$TESTNET/zone.new"
	mv "$TESTNET/zone.new" "$TESTNET/zone"
}

# dns_add NAME TYPE VALUE
dns_add() {
	echo "$1 $2 $3" >>"$TESTNET/zone"
}

log_has() {
	grep -qE -- "$2" "$TESTNET/$1" || fail "no '$2' in $1:"$'\n'"$(<"$TESTNET/$1")"
}

log_lacks() {
	local code=0
	grep -qiE -- "$2" "$TESTNET/$1" || code=$?
	((code == 1)) || fail "unexpected '$2' in $1:"$'\n'"$(<"$TESTNET/$1")"
}

# These take an extended regular expression. Without one, refute_* means "saw nothing at all".
# hosts.log: "tcp|udp ADDRESS:PORT", "tls ADDRESS:PORT NAME", "http ADDRESS:PORT HOST METHOD PATH"
# dns.log:   "tcp|udp ADDRESS:PORT", "query NAME TYPE"
assert_hosts_saw() { log_has hosts.log "$1"; }
refute_hosts_saw() { log_lacks hosts.log "${1-.}"; }
assert_dns_saw() { log_has dns.log "$1"; }
refute_dns_saw() { log_lacks dns.log "${1-.}"; }

# on_hosts COMMAND...: runs it in the test hosts' network namespace.
on_hosts() {
	nsenter --net="$TESTNET/hosts.net" "$@"
}

listening() {
	[[ -n $(on_hosts ss -Hlntu "src $1") ]]
}

# serve ADDRESS:PORT COMMAND...: starts a server among the test hosts, and returns once it listens
# there. Addresses .20 to .52 and .54 to .126 are free. Sets $server_pid and $server_log.
serve() {
	server_log=$TESTNET/server-$1.log
	nsenter --net="$TESTNET/hosts.net" "${@:2}" </dev/null >"$server_log" 2>&1 3>&- 4>&- &
	server_pid=$!
	disown "$server_pid"
	eventually listening "$1" || fail "$(<"$server_log")"
}
