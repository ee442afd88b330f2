# The test network itself: what the other files rely on when they say "the far end saw nothing".
# Plain build only: it runs none of the programs.

load ../lib/harness

setup_file() { :; }

@test "the only routes lead to the test hosts" {
	run -0 ip -4 route show
	refute_output --partial default
	run -0 ip -brief link
	assert_equal "${#lines[@]}" 2
	run -0 on_hosts ip -brief link
	assert_equal "${#lines[@]}" 2
}

@test "the hosts answer HTTP and TLS, and log each step" {
	refute_hosts_saw
	prints 'hello from api.example.com' curl -sS https://api.example.com/
	prints 'hello from a.deep.example.org:8080' curl -sS http://a.deep.example.org:8080/
	assert_dns_saw '^query api.example.com A$'
	assert_hosts_saw '^tcp 203.0.113.10:443$'
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
	assert_hosts_saw '^http 203.0.113.12:8080 a.deep.example.org:8080 GET /$'
	refute_hosts_saw collect
	run -1 refute_hosts_saw API.example
	run -1 assert_hosts_saw collect
}

@test "the hosts echo, take uploads, and send bytes and files" {
	prints abc curl -sS -H 'Transfer-Encoding: chunked' -d abc http://example.org/echo
	prints "3 $(printf abc | sha256sum | cut -c -64)" curl -sS -d abc https://example.org/upload
	prints 1000001 sh -c 'curl -sS https://example.org/bytes/1000001 | wc -c'
	echo text >"$TESTNET/www/file"
	prints text curl -sS https://example.org/file
	prints xxxxx sh -c 'echo 5 | busybox nc example.org 9'
	prints $'220 test host ready\r\nhi' sh -c 'echo hi | busybox nc example.org 25'
}

@test "records can change, chain and outgrow a datagram" {
	not getent hosts new.example.com
	dns_set new.example.com CNAME one.example.net
	dns_set one.example.net CNAME two.example.net
	dns_set two.example.net A 203.0.113.{20..59}
	prints 40 sh -c 'getent ahostsv4 new.example.com | grep -c STREAM'
	assert_dns_saw '^tcp '
	dns_set two.example.net A 203.0.113.11
	prints 'hello from new.example.com' curl -sS https://new.example.com/
}

@test "a test can start its own server; other addresses refuse or stay silent" {
	echo mine >"$BATS_TEST_TMPDIR/index.html"
	serve 203.0.113.20:80 busybox httpd -f -p 203.0.113.20:80 -h "$BATS_TEST_TMPDIR"
	prints mine curl -sS http://203.0.113.20/
	run -7 curl -sS http://closed.example.com/
	run -28 curl -sS --max-time 0.3 http://silent.example.com/
}

@test "the assertions can fail" {
	run -1 not true
	run -1 not no-such-program
	run -1 prints a echo b
	run -1 prints a sh -c 'echo a; false'
	run -1 eventually -t 0 false
	run -1 assert_json '.a == 2' '{"a": 1}'
	run -1 assert_json '.a == 2' ''
	assert_json '.a == 1' '{"a": 1}'
}

@test "after a failed command, cleaning up goes on past the first cgroup" {
	mkdir "$BATS_TEST_TMPDIR/empty"
	# shellcheck disable=SC2016 # the inner shell expands them
	run -3 bash -ec '. "$0"; trap "remove_cgroup \"$1\"; echo rest" EXIT; exit 3' \
		"$REPO/tests/lib/cgroups.bash" "$BATS_TEST_TMPDIR/empty"
	assert_output rest
}
