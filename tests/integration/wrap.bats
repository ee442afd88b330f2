# sessionctl wrap. The link wrap_user.bats runs these as an ordinary user.

load ../lib/harness
load wrap

setup_file() {
	[[ $BATS_TEST_FILENAME != *_user.bats ]] || ((EUID != 0)) || use_user alice
}

setup() {
	reset_hosts
	enter_project
}

@test "the command runs as the caller, in the caller's folder, and only its bytes are output" {
	umask 027
	run -7 --separate-stderr wrap -c 'id -u; id -g; pwd; umask; cat; touch made; exit 7' <<<input
	assert_output "$(as_caller id -u && as_caller id -g && pwd && printf '0027\ninput')"
	assert_stderr ''
	assert_equal "$(stat -c '%u %a' made)" "$(as_caller id -u) 640"
	PATH=$PATH:$WRAP_HOME/.ssh run -127 wrap no-such-program
	ln -s "$BUILD/sessionctl" "$WRAP_HOME/srt"
	run -0 as_caller "$WRAP_HOME/srt" -s "$WRAP_HOME/.srt-settings.json" printf '%s\n' -d 'a b'
	assert_output $'-d\na b'
}

@test "with no settings file, reads are open, and there are no writes and no network" {
	rm "$WRAP_HOME/.srt-settings.json"
	probe <<-'E'
		yes cat ~/.ssh/key
		no touch new
		no echo x >~/.ssh/key
		no curl -sf http://api.example.com/
		yes echo x >"$(mktemp)" && mkdir /tmp/a && mv /tmp/tmp.* /tmp/a
		yes echo x >/dev/stdout >/dev/null >/dev/shm/x
		no test -w /proc/sys/kernel/hostname
		no grep '^Cap\(Prm\|Eff\|Bnd\).*[1-9a-f]$' /proc/self/status
	E
	refute_hosts_saw
	prints '' wrap ls -A /tmp
}

@test "the environment is a short list, and -e" {
	run -0 as_caller env -i HOME="$WRAP_HOME" PATH="$PATH" SESSIONCTL_ROOT="$SESSIONCTL_ROOT" \
		LC_TIME=C TOKEN=no ASKED=yes sessionctl wrap -e ASKED -e B=2 env
	assert_equal "$(cut -d= -f1 <<<"$output" | sort | xargs)" \
		'ASKED B HOME LC_TIME PATH SANDBOX_RUNTIME TMPDIR'
}

@test "bad settings are an error that names the cause, and nothing runs" {
	local text cause file=$WRAP_HOME/.srt-settings.json
	while IFS='|' read -r text cause; do
		printf %s "$text" >"$file"
		run -125 wrap echo ran
		assert_output --partial "$file"
		assert_output --partial "$cause"
	done <<-'E'
		|is empty
		{}|is empty
		{"network": {,}}|invalid JSON
		{"filesystem": {"denyReed": []}}|denyRead
		{"filesystem": {"denyRead": "~/.ssh"}}|expected a list
		{"filesystem": {"denyRead": ["$HOME/.ssh"]}}|would not be expanded
		{"filesystem": {"allowWrite": ["src/*.c"]}}|is a pattern
		{"filesystem": {"disabled": true}}|disabled: wrap does not support
		{"network": {"allowedDomains": ["*"]}}|too broad
		{"network": {"tlsTerminate": {}}}|tlsTerminate: wrap does not support
	E
	run -125 wrap --settings missing.json true
	run -125 wrap --settings . true
	printf '\xef\xbb\xbf{"filesystem":\r\n{"allowWrite": ["./**"]}}\r\n' >"$file"
	wrap touch made
}

@test "a pattern reaches into folders, past an accent, and to a link that leads nowhere" {
	mkdir -p deep/er
	echo x | tee a.pem deep/er/b.pem kéy.txt keys.txt deep/er/c.txt
	ln -s missing dangling.env
	ln -s absent '[id]'
	settings '"allowWrite": ["."], "denyRead": ["**.pem", "k?y.txt"],
		"denyWrite": ["*.env", "[id]"]'
	probe <<-'E'
		no cat a.pem
		no cat deep/er/b.pem
		no cat kéy.txt
		yes cat keys.txt deep/er/c.txt
		no echo x >dangling.env
		no rm dangling.env
		no echo x >'[id]'
	E
}

@test "hidden paths refuse reads and writes, and the nearest rule wins" {
	mkdir -p private/open deep/er
	echo x | tee private/{a,open/b,open/c} deep/er/x.pem ../other/file
	ln -s ../.ssh/key link
	settings '"allowWrite": ["."], "allowRead": ["private/open"],
		"denyRead": ["~", "private", "private/open/c", "**/*.pem", "later"]'
	probe <<-'E'
		no cat ~/.ssh/key
		no cat link
		no ls ~
		no touch ~/new
		no cat private/a
		no echo x >private/new
		no chmod 777 private
		no mv private moved
		yes cat private/open/b && touch private/open/new
		no cat private/open/c
		no echo x >private/open/c
		no cat deep/er/x.pem
		no mv deep moved
		no touch later
		yes touch new
	E
	settings '"denyRead": ["/"], "allowRead": ["/usr", "/bin", "/lib", "/lib64", "."]'
	probe <<-'E'
		yes cat private/a
		no cat /etc/passwd
	E
}

@test "protected names cannot be made, and no placeholder appears" {
	settings '"allowWrite": ["."], "denyWrite": [".env", "a/b/c"]'
	probe <<-'E'
		no for n in .bashrc .bash_profile .zshrc .zprofile .profile .gitconfig .gitmodules .ripgreprc .mcp.json .env; do touch $n && exit; done
		no mkdir .vscode || mkdir .idea/ || mkfifo .bashrc || ln -s x .bashrc
		yes test -z "$(ls -A)" && touch file && mkdir -p sub/commands && ln -s .bashrc dangling
		no mv file .mcp.json || ln file .mcp.json || echo x >dangling
		no touch sub/../.bashrc || touch /proc/self/cwd/.bashrc || (cd sub && touch ../.bashrc)
		no mv sub .claude || ln -s sub .claude || ln -s sub a
		yes mkdir -p .claude a/b && touch .claude/notes sub/.bashrc
		no mkdir .claude/commands || mkdir .claude/agents || touch a/b/c || mv a z
		yes ln file sub/hard && mv sub/hard moved && mkfifo fifo && ln -s target soft && echo x >soft && test -s target
		yes tar -cf all.tar sub && mkdir out && tar -xf all.tar -C out && rm -r out
	E
	assert_equal "$(find . -mindepth 1 -maxdepth 1 -name '.*')" ./.claude
}

@test "protected names that exist cannot be changed, replaced or moved aside, and git works" {
	as_caller git init -q
	as_caller git init -q nested/repository
	mkdir -p .vscode dotfiles lib/x
	echo x | tee .mcp.json .vscode/tasks.json dotfiles/rc lib/x/.mcp.json own.json
	ln -s dotfiles/rc .bashrc
	echo nested >.gitignore
	probe <<-'E'
		no echo y >>.mcp.json || rm .mcp.json || mv .mcp.json x || ln .mcp.json x || chmod 777 .mcp.json
		no touch new && mv new .mcp.json
		no touch .vscode/new || mv .vscode x || rm .vscode/tasks.json
		no echo y >.bashrc || echo y >dotfiles/rc || rm .bashrc || mv dotfiles x
		no echo y >lib/x/.mcp.json || mv lib x
		no git config core.pager x || touch .git/hooks/pre-commit || mv .git x || touch .git/commondir
		no touch nested/repository/.git/hooks/pre-commit || mv nested x
		yes git add -A && git -c user.name=n -c user.email=n@example.com commit -m first
		yes git init fresh && git -C fresh config user.name n
	E
	assert_equal "$(as_caller git ls-files | xargs)" \
		'.bashrc .gitignore .mcp.json .vscode/tasks.json dotfiles/rc lib/x/.mcp.json new own.json'
}

@test "protection reaches any depth, the target of a hook, submodules and worktrees" {
	local commit='git -c user.name=n -c user.email=n@example.com commit -q --allow-empty -m m'
	as_caller sh -c "git init -q && $commit && git worktree add -q ../linked"
	mkdir -p a/b/c/d/e .git/modules/libs/one/modules/two ../.claude
	touch a/b/c/d/e/.mcp.json check .git/modules/libs/{,one/,one/modules/two/}config
	ln -s ../../check .git/hooks/pre-push
	probe <<-'E'
		no echo y >a/b/c/d/e/.mcp.json || mv a/b z
		no echo y >.git/hooks/pre-push || rm check
		no echo y >.git/modules/libs/one/config || mkdir .git/modules/libs/one/modules/two/hooks
		no echo y >.git/worktrees/linked/commondir || touch .git/worktrees/linked/config.worktree
	E
	cd ../linked
	settings '"allowWrite": [".", "../project/.git", "~/.claude"]'
	probe <<-E
		no git config core.pager x || touch ../project/.git/hooks/new || echo y >.git
		no mkdir ~/.claude/commands
		yes touch ~/.claude/notes new && git add -A && $commit
	E
}

@test "nothing can be made in a protected folder that appears later, and no subvolume at all" {
	wrap --timeout 60 -c 'touch started; until test -d .vscode; do sleep 0.05; done
		! touch .vscode/tasks.json' </dev/null 3>&- &
	local wrapped=$!
	eventually test -e started
	mkdir -m 777 .vscode
	wait "$wrapped"

	# BTRFS_IOC_SUBVOL_CREATE, with no name. Unfiltered, it fails in another way.
	prints 'Operation not permitted' wrap perl -e 'open F, "."; ioctl F, 0x5000940e, 0; print $!'
}

@test "shutting a folder does not keep what is in it from being hidden" {
	(($(as_caller id -u) != 0)) || skip "root can search any folder"
	mkdir deep
	echo secret >deep/x.pem
	settings '"allowWrite": ["."], "denyRead": ["**/*.pem"]'
	wrap chmod 0 deep
	run wrap -c 'chmod 700 deep; cat deep/x.pem'
	chmod 700 deep
	assert_failure 125
	assert_output --partial 'chmod u+rx'
}

@test "changing a path while it is being judged makes no protected name" {
	run -0 wrap --timeout 60 "$BUILD/tests/tools/race-name" .mcp.jsox .mcp.json
	assert_equal "$(ls -A)" ''
}

@test "with every path writable, the rest still holds" {
	settings '"allowWrite": ["/"], "denyRead": ["~/.ssh"]'
	sed -i '1s/{/{"mandatoryDenySearchDepth": 0,/' "$WRAP_HOME/.srt-settings.json"
	probe <<-E
		yes touch new ../other/new
		no touch .bashrc
		no cat ~/.ssh/key
		no mv $SESSIONCTL_ROOT $SESSIONCTL_ROOT.moved
	E
}

@test "the caller's other descriptors are not inherited" {
	prints $'0\n1\n2' wrap -c 'ls /proc/$$/fd; true' 7<../.ssh/key 8>>../other/file
}

@test "on a terminal, the command has one" {
	run -0 as_caller "$REPO/tests/lib/on-terminal" 50x132 -- sessionctl wrap -c 'stty size </dev/tty'
	assert_output --partial '50 132'
}

@test "one run cannot widen the next" {
	echo '{"filesystem": {"allowWrite": ["out", "."]}}' >srt.json
	run -1 wrap -s srt.json -c 'echo {} >srt.json'
	wrap -s srt.json ln -s ../other out
	run -125 wrap -s srt.json touch out/file
	assert_output --partial 'out is a link that a wrapped command could have made'
}

@test "a project in /tmp is seen, and protected, though the rest of /tmp is private" {
	local folder
	folder=$(TMPDIR=/tmp as_caller mktemp -d)
	as_caller mkdir "$folder"/{project,hidden}
	cd "$folder/project"
	settings '"allowWrite": ["."], "denyRead": ["../hidden"]'
	read_probes <<-'E'
		yes touch made && mktemp
		no touch .bashrc
		no chmod 700 ../hidden || touch ../hidden/new
	E
	run assert_verdicts wrap
	rm -r "$folder"
	assert_success
}

@test "the host's unix sockets and pipes are out of reach, and the manager's always" {
	local connect="socat -u /dev/null UNIX-CONNECT:"
	socat -u UNIX-LISTEN:../other/socket,fork OPEN:/dev/null 3>&- &
	local server=$!
	eventually test -S ../other/socket
	mkfifo ../other/pipe
	probe <<-E
		no $connect../other/socket
		no exec 5<>../other/pipe
		no ls $SESSIONCTL_ROOT
	E
	settings "\"allowRead\": [\"$SESSIONCTL_ROOT/sessiond.sock\"]" '"allowAllUnixSockets": true'
	probe <<-E
		yes $connect../other/socket
		no $connect$SESSIONCTL_ROOT/sessiond.sock
	E
	kill "$server"
}

@test "--debug prints each connection and refusal" {
	settings '' '"allowedDomains": ["api.example.com"], "deniedDomains": ["*.example.org"],
		"deniedDomainReasons": {"*.example.org": "use the mirror"}'
	run -0 --separate-stderr wrap --debug \
		-c 'curl -s api.example.com; curl -s collect.example.net www.example.org >/dev/null'
	assert_stderr --partial 'debug: refused www.example.org:80: use the mirror'
	assert_stderr --partial 'sessionctl: refused www.example.org:80: use the mirror'
	assert_output 'hello from api.example.com'
	assert_stderr --partial 'debug: connected to api.example.com:80'
	assert_stderr --partial "debug: refused collect.example.net:80: not on this session's allow list"
	refute_hosts_saw 203.0.113.11
}

@test "--control-fd replaces the hosts in one step, and keeps --allow and the first denials" {
	settings '' '"allowedDomains": ["example.org"], "deniedDomains": ["collect.example.net"]'
	jq -nc '{network: {allowedDomains: ["api.example.com", "*.example.org", "collect.example.net"],
		deniedDomains: ["bad.example.org"]}}' >lines
	# shellcheck disable=SC2016 # the wrapped shell expands it
	run -0 wrap -q --timeout 60 --allow mirror.example.com --control-fd 7 -c '
		until curl -sf api.example.com; do sleep 0.1; done
		for host in {,bad.,www.}example.org collect.example.net mirror.example.com; do
			curl -sfo /dev/null $host && echo $host
		done' 7<lines
	assert_output $'hello from api.example.com\nwww.example.org\nmirror.example.com'
	run -125 wrap --control-fd 77 true
}

@test "the session ends with its caller" {
	as_caller sh -c 'echo $$ >pid; exec sessionctl wrap sleep 7351' </dev/null 3>&- &
	eventually prints 1 running 'sleep 7351'
	kill -KILL "$(<pid)"
	eventually prints 0 running 'sleep 7351'
}

@test "a view of the host is refused over TCP, even to the operator" {
	[[ -z ${TEST_USER-} ]] || skip "the same as for root"
	new_root
	start_tls_manager
	use_token "$OPERATOR_TOKEN"
	echo '{"host_view": {}}' >view.json
	run -125 sessionctl run --environment ./view.json true
	assert_output --partial "only the manager's own user"
	locally sessionctl run --environment ./view.json true
}
