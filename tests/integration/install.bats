# make install, of the programs that are already built. tests/package has the slower cases.
# Sanitized by --asan alone: the man pages take many starts.

load ../lib/harness
load ../lib/installed

export STAGE="$TESTNET/a stage"
export INSTALLED=$STAGE/opt/sd

# make_as_built TARGET VARIABLE...: builds nothing.
make_as_built() {
	local folder=${BUILD#"$REPO"/}
	env -u MAKEFLAGS make -s -C "$REPO" -o all -o "$folder/$(basename "$BUILD"/libsessiond.so.*)" \
		BUILD="$folder" "$@"
}

setup_file() {
	(umask 077 && make_as_built install DESTDIR="$STAGE" PREFIX=/opt/sd)
	export PATH=$INSTALLED/bin:$PATH
	cp "$BUSYBOX_TAR" "$TESTNET"
	start_manager
	sessionctl create --image "$BUSYBOX_TAR" --name job-7
	sessionctl image import "$BUSYBOX_TAR" --name team/app:1.4
	mkdir -p "$TESTNET/here/bundled"
	touch "$TESTNET/here/two words.env"
}

teardown_file() {
	sessionctl shutdown
}

# offers WORDS WORD...: those are all that the last word could become.
offers() {
	assert_equal "$(sessionctl --complete "${@:2}" | cut -f1 | sort | xargs)" "$1"
}

# completes_in SHELL...: presses Tab in a real shell, whose sessionctl shows what it was given.
completes_in() {
	local steps=(await:ready) expected=() row
	local rows=(
		'insp|inspect'
		'image imp|image,import'
		'create --idle-t|create,--idle-timeout'
		'create --unlisted=as|create,--unlisted=ask'
		'exec -u nobody jo|exec,-u,nobody,job-7'
		'run -e A=b --image team/app:|run,-e,A=b,--image,team/app:1.4'
		'run --env-file tw|run,--env-file,two words.env'
		'run --env-file=tw|run,--env-file=two words.env'
		$'files ls jo\t/tmp|files,ls,job-7:/tmp'
	)
	for row in "${rows[@]}"; do
		steps+=("type:sessionctl ${row%|*}"$'\t\n' await:given= await:ready)
		expected+=("${row#*|}")
	done
	cat >>"$rc" <<-'END'
		PS1=ready
		sessionctl() {
			[[ $1 != --complete ]] || { command sessionctl "$@"; return; }
			local IFS=,
			echo "given=$*;"
		}
	END
	cd "$TESTNET/here" || return
	HOME=$BATS_TEST_TMPDIR run -0 on_terminal 24x200 "${steps[@]}" $'type:exit 0\n' -- "$@"
	assert_equal "$(grep -aoP 'given=\K[^;]*' <<<"$output")" "$(printf '%s\n' "${expected[@]}")"
}

@test "the main job runs from the installed copy, with the checkout out of sight" {
	needs_root 'hiding the checkout takes a mount'
	new_root
	main_job "${WITHOUT_CHECKOUT[@]}" "$INSTALLED/bin/sessionctl"
	prints "$INSTALLED/libexec/sessiond/sessiond" readlink "/proc/$(manager_pid)/exe"
	sessionctl shutdown
}

@test "files name PREFIX and never DESTDIR, anyone can read them, and none is srt" {
	grep -qx 'ExecStart="/opt/sd/bin/sessiond" --replace' "$INSTALLED/lib/systemd/system/sessiond.service"
	not grep -rlF "$STAGE" "$STAGE"
	prints '' find "$INSTALLED" ! -type l \( ! -perm -o+r -o -perm /go+w -o -name srt \)
	prints "$(sessionctl --version | sed s/sessionctl/sessiond/)" sessiond --version
}

@test "uninstall removes what was installed, and nothing else" {
	cp -a "$STAGE" "$BATS_TEST_TMPDIR/stage"
	cd "$BATS_TEST_TMPDIR/stage"
	touch opt/sd/bin/srt opt/sd/share/man/man1/other.1
	make_as_built uninstall DESTDIR="$PWD" PREFIX=/opt/sd
	prints $'./opt/sd/bin/srt\n./opt/sd/share/man/man1/other.1' sort <(find . ! -type d)
}

@test "the man pages render without warnings, and hold every command and option" {
	cd "$BATS_TEST_TMPDIR"
	for page in "$INSTALLED"/share/man/man*/*; do
		LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l "$page" >"${page##*/}" 2>warnings
		prints '' cat warnings
		not grep -E '\]\(|```|^ *\|' "${page##*/}"
	done
	grep -q '^ *retention.age$' sessiond.yaml.5
	grep -q '^KEYS$' sessiond-environment.5
	grep -q '^ *--listen ADDR:PORT$' sessiond.8

	run -0 grep -ohP '^\t\t\.name = "\K[^"]+' "$REPO"/cli/subcommands/*.c
	for name in "${lines[@]}"; do
		grep -qx "   $name" sessionctl.1 || fail "it lacks $name"
	done
	run -0 grep -oP '^\t\{ SET_\w+, [^,]+, "\K[^"]+' "$REPO/cli/options.c"
	for name in "${lines[@]}"; do
		grep -qE -- "^ +(-., )?--$name( |$)" sessionctl.1 || fail "it lacks --$name"
	done
}

@test "Tab completes in bash" {
	rc=$BATS_TEST_TMPDIR/rc
	printf '. %q\n' "$INSTALLED/share/bash-completion/completions/sessionctl" >"$rc"
	completes_in bash --rcfile "$rc" -i
}

@test "Tab completes in zsh" {
	rc=$BATS_TEST_TMPDIR/.zshrc
	# shellcheck disable=SC2016 # zsh expands it
	printf 'fpath=(%q $fpath); autoload compinit; compinit -uD\n' \
		"$INSTALLED/share/zsh/site-functions" >"$rc"
	ZDOTDIR=$BATS_TEST_TMPDIR completes_in zsh -d -i
}

@test "completion offers only what fits" {
	offers 'ask refuse' create --unlisted ''
	offers '--help --json --root --version' inspect -
	offers 'job-7' destroy other ''
	offers '' inspect job-7 ''
	offers '' exec job-7 ls --
	offers '' create --name ''
	offers '' no-such-command ''
	offers ':folders' create --bundle ''
	offers ':files job-7:' cp ''
	offers 'import inspect' help image i
	offers 'team/app:1.4' image rm te
	offers ':programs' wrap -dc true -- ''
}

@test "completion asks the manager that the command would, and starts none" {
	root=$SESSIONCTL_ROOT
	new_root
	offers '' inspect ''
	prints '' ls -A "$SESSIONCTL_ROOT"
	offers job-7 --root "$root" inspect ''
	offers job-7 inspect --root="$root" ''

	start_tls_manager
	sessionctl tenant add acme
	(use_token "$OPERATOR_TOKEN" && SESSIONCTL_ROOT=$root offers acme tenant show ac)
	sessionctl shutdown
}

@test "started as the service starts it, a manager takes over the sessions and reports that it is ready" {
	export NOTIFY_SOCKET=$BATS_TEST_TMPDIR/notify
	socat -u "UNIX-RECV:$NOTIFY_SOCKET" "CREATE:$BATS_TEST_TMPDIR/heard" 3>&- &
	listener=$!
	eventually test -S "$NOTIFY_SOCKET"
	sessionctl exec job-7 -- touch kept
	old=$(manager_pid)

	sessiond --root "$SESSIONCTL_ROOT" --replace >/dev/null 2>>"$SESSIONCTL_ROOT/sessiond.log" 3>&- &
	new=$!
	eventually prints READY=1 cat "$BATS_TEST_TMPDIR/heard"
	kill "$listener"
	prints "$new" manager_pid
	eventually gone "$old"
	sessionctl exec job-7 -- test -e kept
}
