# What layers do to each other, and what images and tenants share.
# shellcheck disable=SC2016 # sessions' shells expand the scripts

load ../lib/harness
load ../lib/archives
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	api POST '/v1/images/prune?all=true' -f >/dev/null
	eventually prints '' work_in_progress
}

# stack NAME LAYER...: imports them as that image.
stack() {
	make_image --tag "$1" "$1" "${@:2}" >/dev/null
	import_folder "$1" >/dev/null
}

# base.tar has 4 MiB in /large, a pair of hard links, and a file in /etc.
make_base() {
	mkdir -p root/etc
	head -c 4M /dev/urandom >root/large
	echo pair >root/one
	ln root/one root/two
	echo table >root/etc/crontab
	tar -cf base.tar -C root .
	make_tar 'file x 1' >x.tar
	make_tar 'file y 2' 'file one new' >y.tar
}

stored_mib() {
	du -s --block-size=1K "$SESSIONCTL_ROOT/images" | awk '{ print int($1 / 1024) }'
}

# send TOKEN STATUS FOLDER
send() {
	tar -cf "$3.tar" -C "$3" .
	gets "$2" "$1" POST /v1/images -T - <"$3.tar"
}

@test "whiteouts and opaque markers, first or last, hide only lower layers" {
	make_tar 'file '{first,last,plain}/{old,sub/old} 'file gone/deep/x' 'file again old' >1.tar
	make_tar 'file first/.wh..wh..opq' 'file '{first,last}/{new,sub/new} 'file last/.wh..wh..opq' \
		'file plain/.wh.old' 'file .wh.gone' 'file again new' 'hardlink .wh.again .wh.gone' \
		'file .wh.absent' 'file absent/.wh.x' 'file .wh..wh.plnk/1' >2.tar
	stack hidden 1.tar 2.tar
	run -0 in_image hidden 'find first last plain again -type f | sort; find / -xdev -name ".wh.*"
		test ! -e gone -a ! -e absent; cat again'
	assert_output "$(printf '%s\n' again {first,last}/{new,sub/new} plain/sub/old new)"
}

@test "an opaque directory over a link, or a whiteout of it, leaves the link's target" {
	make_tar 'file target/x 1' 'symlink opaque target' 'symlink removed /target' 'symlink via target' >1.tar
	make_tar 'dir opaque' 'file opaque/.wh..wh..opq' 'file opaque/y' 'file .wh.removed' 'file via/z' >2.tar
	stack linked 1.tar 2.tar
	prints $'opaque/y\ntarget/x\ntarget/z' in_image linked 'find opaque target -type f | sort; test ! -L removed'
}

@test "a whiteout that names its own folder, or the one above, is refused" {
	make_tar 'file a/b/c' >1.tar
	for marker in .wh. .wh.. .wh...; do
		make_tar "file a/$marker" >2.tar
		rm -rf bad
		make_image bad 1.tar 2.tar
		folder_refused bad 'cannot apply the whiteout'
	done
}

@test "of two hard links, a later layer deletes or replaces one and the other keeps its bytes" {
	make_tar 'file a 1' 'hardlink b a' 'file c 2' 'hardlink d c' >1.tar
	make_tar 'file .wh.a' 'file c 3' 'hardlink e b' >2.tar
	stack links 1.tar 2.tar
	prints '1321 2 1 1 2' in_image links 'test ! -e a; echo $(cat b c d e) $(stat -c %h b c d e)'
}

@test "a device replaces what was there, and a directory's attributes are replaced" {
	make_tar 'dir d user.old=1' 'file d/x' 'file d/y' >1.tar
	make_tar 'dir d user.new=1' 'device d/x' >2.tar
	stack replaced 1.tar 2.tar
	prints y in_image replaced 'ls d'
	prints user.new python3 -c 'import os, sys; print(*[a for a in os.listxattr(sys.argv[1]) if "user" in a])' \
		"$SESSIONCTL_ROOT"/images/v1/trees/*/d
}

@test "what follows a layer's end marker is not unpacked, and a layer may be empty" {
	{ make_tar 'file seen' && make_tar 'file smuggled'; } >1.tar
	: >2.tar
	make_image --tag ends --compress gzip ends 1.tar 2.tar
	import_folder ends
	in_image ends 'test -e seen -a ! -e smuggled'
}

@test "127 layers work, and a session mounts one" {
	local i
	mkdir -p root/n
	for i in {1..127}; do
		echo "$i" | tee "root/n/$i" >root/top
		tar -cf "$i.tar" -C root top "n/$i"
	done
	stack tall {1..127}.tar
	prints '127 127' in_image tall 'echo $(cat top) $(ls n | wc -l)'
	in_image tall 'grep " / overlay .*lowerdir=[^:,]*," /proc/mounts'
}

@test "a shared layer is stored once, and each image stays whole and its own" {
	local expected
	make_base
	stack first base.tar x.tar
	expected=$(in_image first "$(listing large one two etc/crontab x y)")
	prints '1 2 1' in_image first 'echo $(stat -c %h large one etc/crontab)'
	stack sibling base.tar y.tar
	stack child base.tar x.tar y.tar
	prints 4 stored_mib
	for name in sibling child; do
		prints 'newpair 1' in_image "$name" 'echo $(cat one two) $(stat -c %h etc/crontab)'
	done

	sessionctl image rm sibling child
	eventually prints '' work_in_progress
	prints "$expected" in_image first "$(listing large one two etc/crontab x y)"
	stack child base.tar x.tar y.tar
	sessionctl image rm first
	prints "$(md5sum <root/large)" in_image child 'md5sum <large'
	sessionctl image rm child
	eventually prints 0 stored_mib
}

@test "the images of one archive share their layers too" {
	make_base
	make_image --docker both base.tar x.tar
	make_image --docker both base.tar y.tar
	import_folder both
	prints 4 stored_mib
}

@test "files that only look alike are not shared" {
	make_tar 'file common 0' >common.tar
	make_tar 'file a 1' 'file b 1 mode=600' 'file c 1 user.x=1' 'file d 1' 'hardlink e d' >1.tar
	make_tar 'file a 2' 'file b 1' 'file c 1' 'file d 1' 'file e 1' >2.tar
	stack first common.tar 1.tar
	stack second common.tar 2.tar
	prints '2 2 1 1 1' in_image second 'test ! d -ef e; echo $(cat a) $(stat -c %h common a b c)'
}

@test "a tenant may leave out layers that it or the operator has, and never another's" {
	local ann bob
	ann=$(add_tenant ann)
	bob=$(add_tenant bob)
	make_base
	make_image lower base.tar
	make_image thin base.tar x.tar
	rm "thin/blobs/sha256/$(sha256sum base.tar | cut -c-64)"
	send "$ann" 201 lower
	gets 404 "$bob" GET "/v1/images/$(jq -r .digest <<<"$output")/export"
	send "$bob" 400 thin
	assert_output --partial 'layer 1 of 2: the archive lacks'
	send "$ann" 201 thin
	prints 4 stored_mib

	# Nor would a link count tell one what another has.
	send "$bob" 201 lower
	prints 8 stored_mib
	gets 200 "$bob" POST /v1/images/prune
	import_folder lower
	send "$bob" 201 thin
	api DELETE /v1/tenants/ann -f
	api DELETE /v1/tenants/bob -f
	eventually prints 4 stored_mib
}

@test "all layers together, shared or not, count against the quota" {
	local token
	token=$(add_tenant small '{"quotas": {"image_bytes": "6M"}}')
	make_base
	head -c 3M /dev/urandom >extra
	tar -cf more.tar extra
	head -c 7M /dev/zero >zeros
	tar -cf zeros.tar zeros
	make_image --compress gzip bomb zeros.tar
	send "$token" 429 bomb

	stack lower base.tar
	make_image thin base.tar more.tar
	rm "thin/blobs/sha256/$(sha256sum base.tar | cut -c-64)"
	send "$token" 429 thin
	assert_json '.error.message | contains("image_bytes")'
	assert_json '.usage.image_bytes == 0' "$(api GET /v1/tenants/small)"
	prints 4 stored_mib
}

@test "prune and rm leave what a session uses, and prune leaves names unless told" {
	local id used spare
	make_tar 'file x' >x.tar
	used=$(make_image used "$BUSYBOX_TAR")
	spare=$(make_image spare "$BUSYBOX_TAR" x.tar)
	import_folder used
	import_folder spare
	stack named x.tar
	id=$(sessionctl create --image "$used")

	not sessionctl image rm "$used"
	assert_json "[.removed[].digest] == [\"$spare\"]" "$(api POST /v1/images/prune)"
	assert_json '[.removed[].names] == [["named"]]' "$(api POST '/v1/images/prune?all=true')"
	eventually prints '' work_in_progress
	prints hi sessionctl exec "$id" -- echo hi
	sessionctl destroy "$id"
	assert_json "[.removed[].digest] == [\"$used\"]" "$(api POST /v1/images/prune)"
	prints '' ls "$SESSIONCTL_ROOT/images/v1/trees"
}

# LAYER_SEEDS='1 5000' tries more. Stacks are imported alone, on their base, or beside a sibling.
@test "for random stacks of layers, a session sees the tree that umoci makes" {
	local seed layers
	make_tar 'file z' >extra.tar
	# shellcheck disable=SC2086 # two numbers
	for seed in $(seq ${LAYER_SEEDS:-1 15}); do
		echo "seed $seed"
		mkdir "$seed"
		cd "$seed"
		"$REPO/tests/lib/random-layers" "$seed" .
		layers=(../extra.tar ?.tar ../extra.tar)
		case $((seed % 3)) in
		1) stack other "${layers[@]:0:3}" ../extra.tar && layers=("${layers[@]:0:3}" ../extra.tar "${layers[@]:3}") ;;
		2) stack other "${layers[@]:0:4}" ../extra.tar ../extra.tar ;;
		esac
		stack random "${layers[@]}"
		((seed % 3 == 0)) || sessionctl image rm other
		umoci unpack --image random:random bundle
		eventually prints '' work_in_progress
		# Folders that no layer lists belong to whoever ran umoci.
		diff <(env -C bundle/rootfs busybox sh -c "$(listing a b c d z)" |
			sed "s/ $EUID:$EUID\$/ 0:0/") \
			<(in_image random "$(listing a b c d z)")
		sessionctl image rm random
		cd "$BATS_TEST_TMPDIR"
		eventually prints '' work_in_progress
	done
}
