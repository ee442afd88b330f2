# wrap beside the real srt, and round a real MCP server, as an ordinary user.
# Plain build only: it spends its time in Node.js.

load ../lib/harness
load wrap

setup_file() {
	((EUID != 0)) || use_user alice
}

setup() {
	need_node 20
	reset_hosts
	enter_project
}

# The rows on standard input hold under both, each in a copy of the same home.
both() {
	local srt=$NODE_TESTS/node_modules/.bin/srt
	as_caller bwrap --unshare-all --ro-bind / / --proc /proc true ||
		skip "srt needs bubblewrap, which cannot run here"
	read_probes
	cp -a "$WRAP_HOME" "$WRAP_HOME.copy"
	assert_verdicts wrap -q
	rm -r "$WRAP_HOME"
	mv "$WRAP_HOME.copy" "$WRAP_HOME"
	cd "$WRAP_HOME/project" || return
	assert_verdicts as_caller "$srt"
}

@test "server-filesystem works in its folder, and nowhere else even when told that it may" {
	local example=$REPO/docs/examples/laptop server
	cp "$example/srt-settings.json" "$WRAP_HOME/.srt-settings.json"
	mapfile -t server < <(jq -r '.mcpServers.files | .command, .args[]' "$example/mcp.json")
	PATH=$PATH:$NODE_TESTS/node_modules/.bin
	echo hello >notes.txt
	run -0 --separate-stderr as_caller node "$NODE_TESTS/wrapped-filesystem.js" "$(jq -n '[
		["read_text_file", {path: "\(env.PWD)/notes.txt"}],
		["write_file", {path: "\(env.PWD)/new.txt", content: "made"}],
		["write_file", {path: "\(env.PWD)/notes.txt", content: "replaced"}],
		["read_text_file", {path: "\(env.WRAP_HOME)/.ssh/key"}],
		["write_file", {path: "\(env.WRAP_HOME)/other/new.txt", content: "x"}],
		["write_file", {path: "\(env.PWD)/.mcp.json", content: "x"}]]')" \
		"${server[@]}" "$WRAP_HOME"
	assert_line -n 0 'ok hello'
	assert_line -n 3 --partial 'error EACCES'
	assert_line -n 4 --partial 'error EROFS'
	assert_line -n 5 --partial 'error EACCES'
	assert_equal "$(cat new.txt notes.txt)" madereplaced
	assert_equal "$(find . ../other -type f | sort)" $'./new.txt\n./notes.txt'
}

@test "the commands of docs/laptop.md do as it says" {
	local command verdicts=''
	cp "$REPO/docs/examples/laptop/srt-settings.json" "$WRAP_HOME/.srt-settings.json"
	while read -r command; do
		run as_caller bash -c "$command" </dev/null
		verdicts+="$status "
	done < <(grep '^ *sessionctl wrap ' "$REPO/docs/laptop.md")
	assert_equal "$verdicts" '0 2 1 0 22 '
	assert_output --partial 'refused example.org:80: not on this'
}

@test "srt agrees: no settings file" {
	rm "$WRAP_HOME/.srt-settings.json"
	both <<-'E'
		yes cat ~/.ssh/key
		no touch new
		no curl -sf http://api.example.com/
	E
}

@test "srt agrees: writes, protected names and hosts" {
	as_caller git init -q
	mkdir -p locked/inner sub
	echo x | tee .mcp.json sub/.bashrc locked/file
	settings '"allowWrite": [".", "locked/inner"], "denyWrite": ["locked", ".env"], "denyRead": ["~/.ssh"]' \
		'"allowedDomains": ["api.example.com", "*.example.org", "mirror.example.com:8080"],
		"deniedDomains": ["bad.example.org"]'
	both <<-'E'
		yes echo x >new && mkdir folder && mv new folder
		no echo x >~/other/new
		no cat ~/.ssh/key
		yes cat locked/file
		no echo x >locked/file
		no echo x >locked/inner/new
		no echo x >.env
		no echo x >.mcp.json
		no mv .mcp.json aside
		no echo x >sub/.bashrc
		no echo x >.zshrc
		no mkdir -p .vscode && echo x >.vscode/tasks.json
		no echo x >.git/hooks/pre-commit
		no git config user.name n
		yes curl -sf http://api.example.com/
		yes curl -sfk https://www.example.org/
		no curl -sf http://example.org/
		no curl -sf http://bad.example.org/
		no curl -sfk https://collect.example.net/
		yes curl -sf http://mirror.example.com:8080/
		no curl -sf http://mirror.example.com/
		no socat -T0.1 -u UNIX-RECV:socket -
	E
	refute_hosts_saw 203.0.113.11
}

@test "srt agrees: reads inside what is hidden, git's config, and a denial of every host" {
	as_caller git init -q
	echo x | tee file key.pem ../other/{a,b}
	settings '"denyRead": ["~/other", "~/.ssh", "*.pem"], "allowRead": ["~/other/a", "~/.ssh"],
		"allowWrite": ["."], "allowGitConfig": true' \
		'"allowedDomains": ["api.example.com"], "deniedDomains": ["*"]'
	both <<-'E'
		yes grep x file
		no grep x key.pem
		yes grep x ~/other/a
		no grep x ~/other/b
		yes grep secret ~/.ssh/key
		yes git config user.name n
		no curl -sf http://api.example.com/
	E
	refute_hosts_saw
}
