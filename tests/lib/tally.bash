# Runs suites that print TAP and adds up their results, erring towards failure: a test that was
# planned and never reported has failed, and so has a suite that crashes or reports nothing.

passed=0 failed=0 skipped=0
failures=()
declare -A running=() # by pid: when the suite started, and its name

# count_tap STATUS <TAP: prints "PASSED FAILED SKIPPED". cmocka calls a skipped test "not ok".
count_tap() {
	awk -v status="$1" '
		/^1\.\.[0-9]+/ { planned += substr($1, 4) }
		/^(not )?ok .*# (skip|SKIP)/ { skipped++; next }
		/^ok / { passed++ }
		/^not ok / { failed++ }
		/(ERROR|SUMMARY): [A-Za-z]+Sanitizer|: runtime error: / { status = 1 }
		END {
			seen = passed + failed + skipped
			if (planned > seen)
				failed += planned - seen
			if (!failed && (status || !seen))
				failed = 1
			print passed + 0, failed + 0, skipped + 0
		}'
}

log_of() {
	echo "$LOGS/${1//[ \/]/-}.log"
}

# judge PID: prints a line for a suite that has ended, and the details of whatever did not pass.
judge() {
	local start name log code=0 ok bad left
	read -r start name <<<"${running[$1]}"
	unset "running[$1]"
	log=$(log_of "$name")
	wait "$1" || code=$?
	read -r ok bad left < <(count_tap "$code" <"$log")
	passed=$((passed + ok)) failed=$((failed + bad)) skipped=$((skipped + left))

	if ((bad == 0)); then
		printf 'ok    %-58s %4d tests %4d s\n' "$name" "$ok" $((SECONDS - start))
		grep -aE '^(not )?ok .*# (skip|SKIP)' "$log" | sed -E 's/^(not )?ok [0-9]* */skip    /'
	else
		failures+=("$name: see $log")
		printf 'FAIL  %s (exit status %d)\n' "$name" "$code"
		grep -av '^ok ' "$log" | head -n 300 | sed 's/^/        /'
	fi
	return 0
}

# settle COUNT: waits until at most that many suites run. `wait -n` can miss one that ended earlier.
settle() {
	local pid
	while ((${#running[@]} > $1)); do
		sleep 0.05
		for pid in "${!running[@]}"; do
			kill -0 "$pid" 2>/dev/null || judge "$pid"
		done
	done
}

# suite NAME COMMAND...: starts it once fewer than $JOBS run. Its whole output is kept in $LOGS.
suite() {
	settle $((${JOBS:-1} - 1))
	env --default-signal=INT,QUIT "${@:2}" </dev/null >"$(log_of "$1")" 2>&1 &
	running[$!]="$SECONDS $1"
}

# step NAME COMMAND...: a build, say. It is no test when it works, and a failed one when it does not.
step() {
	local name=$1 log start=$SECONDS
	log=$(log_of "$name")
	if "${@:2}" </dev/null >"$log" 2>&1; then
		printf 'done  %-69s %4d s\n' "$name" $((SECONDS - start))
		return
	fi
	failed=$((failed + 1))
	failures+=("$name: see $log")
	echo "FAIL  $name"
	tail -n 60 "$log" | sed 's/^/        /'
	return 1
}

# Prints the closing lines, and succeeds if something passed and nothing failed.
summarize() {
	settle 0
	echo
	((failed == 0)) || printf 'failed: %s\n' "${failures[@]}"
	((skipped == 0)) || echo "Skipped, and not counted below: $skipped"
	echo "$passed passed, $failed failed"
	((failed == 0 && passed > 0))
}
