# What the ELF files say of how they were built.
# Plain build only: the sanitizers take FORTIFY_SOURCE's place.

load ../lib/harness

WEAK_CFLAGS='-g -fno-PIE -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE'
WEAK_LDFLAGS='-no-pie -Wl,-z,norelro,-z,lazy,-z,execstack'

setup_file() { :; }
setup() { :; }

# lacks FILE: prints the protections that it is without. The C library of a static program has its
# own, so those that the compiler adds are looked for in one function of ours, which all link.
lacks() {
	local headers code missing=()
	headers=$(readelf -Whld "$1") && code=$(objdump --disassemble=error_set "$1") || return
	code+=$(objdump --disassemble=format_clean "$1")
	grep -q '<error_set>:' <<<"$code" || fail "$1 has no error_set" || return
	grep -qE 'Type: +DYN' <<<"$headers" || missing+=(pie)
	grep -q GNU_RELRO <<<"$headers" || missing+=(relro)
	grep -q BIND_NOW <<<"$headers" || missing+=(now)
	grep -qE 'GNU_STACK .* RW ' <<<"$headers" && ! grep -q ' RWE ' <<<"$headers" || missing+=(nx)
	grep -q __stack_chk_fail <<<"$code" || missing+=(canary)
	grep -q snprintf_chk <<<"$code" || missing+=(fortify)
	grep -qE 'endbr64|paciasp|bti' <<<"$code" || missing+=(branches)
	echo "${missing[*]}"
}

# build_with VARIABLE...: makes a small program with the Makefile, and prints its path.
build_with() {
	local program=$BATS_TEST_TMPDIR/tests/fuzz/base/units_fuzz
	env -u MAKEFLAGS make -s -C "$REPO" BUILD="$BATS_TEST_TMPDIR" LLHTTP= "$@" "$program" &&
		echo "$program"
}

@test "every program and the library is position-independent, with full RELRO and the rest" {
	local file files=("$BUILD"/session* "$BUILD"/libsessiond.so.*)
	((${#files[@]} > 10))
	for file in "${files[@]}"; do
		assert_equal "$file lacks: $(lacks "$file" || echo a reading)" "$file lacks: "
	done
}

@test "a caller's flags cannot take a protection away, as they do without the Makefile" {
	[[ $(uname -m) == x86_64 ]] || skip "these flags are for x86-64"
	cd "$BATS_TEST_TMPDIR"
	echo 'int main(void) { return 0; }' >main.c
	# shellcheck disable=SC2086 # lists of flags
	cc -I"$REPO" -D_GNU_SOURCE $WEAK_CFLAGS $WEAK_LDFLAGS -o weak main.c \
		"$REPO"/runtime/base/{error,text}.c
	prints 'pie relro now nx canary fortify branches' lacks weak

	prints '' lacks "$(build_with CFLAGS="$WEAK_CFLAGS" LDFLAGS="$WEAK_LDFLAGS" \
		CPPFLAGS='-Wp,-D_FORTIFY_SOURCE=0')"
}

@test "a build that is not optimized says that it is not fortified" {
	run -0 --separate-stderr build_with CFLAGS='-O2 -O0'
	assert_stderr --partial 'without FORTIFY_SOURCE'
	prints fortify lacks "$output"
}
