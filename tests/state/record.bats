# Usage: NAME=0.2.0 tests/integration/run tests/state/record.bats
#
# Records a state directory of today's programs in tests/state/NAME, for state_formats.bats.

load ../lib/harness
load fixture

setup_file() { :; }

@test "record a state directory" {
	local folder=$BATS_TEST_DIRNAME/${NAME:?set it to the release that will write this format}
	[[ ! -e $folder ]] || fail "$folder exists, and a recording never changes"
	cd "$BATS_TEST_TMPDIR"
	record_state "$PWD/recording"
	cp -r recording "$folder"
	chown -R --reference "$BATS_TEST_DIRNAME" "$folder"
}
