# shellcheck shell=bash
# Runs inside the session, once for each call of the bash tool: hands the quoted command on its
# standard input to a shell that stays, and relays that command's output.
#
# The shell is a process that an earlier call left behind, and reads from a FIFO. So it outlives the
# worker, does not keep the session from being idle, and each call is one exec to the manager, with
# its own refusals, events and share of the budget.
#
# Arguments: run|restart|kill FOLDER WORKDIR SECONDS MARKER. bash.js knows the exit statuses.
action=$1 dir=$2 workdir=$3 seconds=$4 marker=$5
unset AGENT_RELAY

# The descriptor tells the shell from a process that has since got its number.
shell_lives() {
	{ read -r pid <"$dir/pid"; } 2>/dev/null && [[ /proc/$pid/fd/0 -ef $dir/commands ]]
}

kill_shell() {
	! shell_lives || kill -KILL -- "-$pid"
}

forget_shell() {
	kill_shell
	rm -rf "$dir"
}

start_shell() {
	cd "$workdir" && mkdir -m 700 "$dir" && mkfifo "$dir"/{commands,status} || return
	exec 5<>"$dir/commands"
	set -m # a process group of its own
	(
		trap : HUP INT TERM # to report a "kill 0" too
		TERM=dumb bash --noprofile --norc
		echo "exited $?" 1<>"$dir/status"
	) <&5 5>&- &>/dev/null &
	set +m
	disown
	echo $! >"$dir/pid"
}

# Copies up to the marker. What background jobs write later is dropped, so that they never block.
copy_output() {
	local by_line=() # so that a budget's kill loses no finished line
	! hash stdbuf 2>/dev/null || by_line=(stdbuf -oL)
	LC_ALL=C "${by_line[@]}" sed -n "/^$marker\$/q;p"
	cat <&0 &>/dev/null &
}

case $action in
kill) kill_shell; exit ;;
restart) forget_shell; exit ;;
esac

if [[ ! -d $dir ]]; then
	start_shell || { forget_shell; exit 1; }
elif [[ -e $dir/out ]] || ! shell_lives; then # "out" is left by a call that was cut short
	forget_shell
	exit 73
fi

mkfifo "$dir"/{out,err} || exit 1
copy_output <"$dir/out" &
copiers=($!)
copy_output <"$dir/err" >&2 &
copiers+=($!)
exec 3>"$dir/out" 4>"$dir/err" 5<>"$dir/commands" 6<>"$dir/status"

# The report has a line of its own, since bash drops the rest of a line after some errors.
{
	printf '{ \\builtin eval -- '
	cat
	printf '; } </dev/null >%q 2>%q\n' "$dir/out" "$dir/err"
	printf '\\builtin echo "returned $?" 1<>%q\n' "$dir/status"
} >&5

read -r -t "$seconds" how code <&6 || how=late
[[ $how == returned ]] || forget_shell
printf '\n%s\n' "$marker" >&3
printf '\n%s\n' "$marker" >&4
wait "${copiers[@]}"
rm -f "$dir"/{out,err}

case $how-$code in
returned-0) exit 0 ;;
returned-*) exit 1 ;;
exited-0) exit 70 ;;
exited-*) exit 71 ;;
*) exit 72 ;;
esac
