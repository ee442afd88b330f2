# OCI layouts and `docker save`: what is recognized, chosen, verified and exported.
# shellcheck disable=SC2016 # sessions' shells expand the scripts
# Sanitized by --asan alone: it is slow there, and the fuzzers replay these parsers.

load ../lib/harness
load ../lib/archives

setup_file() {
	start_manager
}

# Two layers that no other test has, which leave /a/new and /a/kept.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_tar 'file a/old 1' "file a/kept $BATS_TEST_NUMBER" >1.tar
	make_tar 'file a/.wh.old' "file a/new $BATS_TEST_NUMBER" >2.tar
	host=linux/$(dpkg --print-architecture)
}

has_both_layers() {
	prints "kept new $BATS_TEST_NUMBER" in_image "$1" 'echo $(ls -A a) $(cat a/kept)'
}

# blob FOLDER DIGEST
blob() {
	echo "$1/blobs/sha256/${2#sha256:}"
}

manifest_of() {
	blob "$1" "$(jq -r '.manifests[0].digest' "$1/index.json")"
}

# edit FILE FILTER [JQ OPTION...]
edit() {
	jq -c "${@:3}" "$2" "$1" >edited
	mv edited "$1"
}

@test "OCI and docker archives are known by content, in any order and compression" {
	local digest kind
	for kind in '' --compress={gzip,zstd} --docker '--docker --compress=gzip'; do
		rm -rf image
		# shellcheck disable=SC2086 # several options, or none
		digest=$(make_image $kind image 1.tar 2.tar)
		(cd image && find . ! -type d | sort -r | tar -czf ../reversed.bin -T -)
		tar -cf folder.bin --sort=name image
		for archive in reversed.bin folder.bin; do
			prints "$digest" sessionctl image import -q "$archive"
			has_both_layers "$digest"
			sessionctl image rm "$digest"
		done
	done
}

@test "what skopeo writes is read, and has one digest" {
	local digest
	digest=$(make_image --tag v1 image 1.tar 2.tar)
	for target in oci-archive:copy.tar:team/app:v1 docker-archive:copy.tar:team/app:v1; do
		rm -f copy.tar
		skopeo copy -q --insecure-policy oci:image:v1 "$target"
		digest=sha256:$(skopeo inspect --raw --config "${target%%:*}:copy.tar" | sha256sum | cut -c-64)
		prints "$digest" sessionctl image import -q - <copy.tar
		has_both_layers team/app:v1
		sessionctl image rm "$digest"
	done
}

@test "a new docker save with a null index.json is read from manifest.json" {
	local digest
	digest=$(make_image image 1.tar 2.tar)
	jq '[{Config: .config.digest, RepoTags: null, Layers: [.layers[].digest]}]' "$(manifest_of image)" |
		sed 's|sha256:|blobs/sha256/|' >image/manifest.json
	edit image/index.json '.manifests = null'
	assert_json ".digest == \"$digest\" and .names == []" "$(import_folder image)"
	has_both_layers "$digest"
	rm image/manifest.json
	folder_refused image 'an image archive with no manifest'
}

@test "each image of an archive gets its tags; layer.tar may be a link" {
	make_image --docker --tag docker.io/library/lower:latest image 1.tar
	make_image --docker --tag host:5000/both:v2 image 1.tar 2.tar
	make_image --docker --tag 'no good' --config '{"User": "x"}' image 2.tar
	assert [ "$(find image -type l | wc -l)" = 2 ]
	run -0 import_folder image tags=false
	assert_json '.names == [] and [.others[].names] == [[], []]'
	run -0 import_folder image name=given
	assert_json '.names == ["given", "lower:latest"] and .others[0].names == ["host:5000/both:v2"]'
	assert_json '.warnings | any(endswith("left out: no good")) and any(contains("3 images"))'
	has_both_layers host:5000/both:v2
	for name in lower lower:latest docker.io/library/lower; do
		prints $'kept\nold' in_image "$name" 'ls a'
	done
}

@test "parts of an image with no manifest are refused; a web manifest is only a file" {
	make_image --docker image 1.tar
	rm image/manifest.json
	folder_refused image 'an image archive with no manifest'
	import_entries 'file manifest.json {"name":"app"}'
}

@test "a nested index gives this machine's platform, past attestations and absent ones" {
	local mine other
	other=$(make_image --platform linux/arm/v7 image 1.tar)
	make_image --platform unknown/unknown image 2.tar
	make_image --platform linux/s390x --config '{"User": "x"}' image 1.tar
	rm "$(blob image "$(jq -r '.manifests[2].digest' image/index.json)")"
	cp -r image foreign
	make_image --platform "$host/v9" image 2.tar
	mine=$(make_image --platform "$host" --nest --tag multi image 1.tar 2.tar)

	assert_json ".digest == \"$mine\" and .platform == \"$host\" and .others == null" "$(import_folder image)"
	has_both_layers multi
	for platform in linux/arm/v7 Linux/ARM arm; do
		assert_json ".digest == \"$other\"" "$(import_folder image "platform=$platform")"
	done
	run -22 import_folder image platform=linux/arm/v6
	run -22 import_folder image platform=a/b/c/d
	assert_output --partial 'is not a platform'

	make_image --platform windows/amd64 --nest foreign 1.tar
	folder_refused foreign "no image for $host, only for linux/arm/v7, windows/amd64"
}

@test "a lone image for another platform is refused unless it is asked for" {
	make_image --docker --platform linux/s390x image 1.tar 2.tar
	folder_refused image 'only for linux/s390x'
	assert_json '.platform == "linux/s390x"' "$(import_folder image platform=linux/s390x)"
}

@test "every digest is verified, even of an image that is stored already" {
	local file kind files=0
	for kind in '' --compress=gzip --docker; do
		rm -rf good
		# shellcheck disable=SC2086 # an option, or none
		make_image $kind good 1.tar 2.tar
		while read -r file; do
			rm -rf bad
			cp -r good bad
			# Still valid as JSON, as gzip (it is the system's number), and as a tar's padding.
			case $(head -c 1 "bad/$file") in
			'{') sed -i 's/: /:\t/' "bad/$file" ;;
			a) printf x | dd of="bad/$file" bs=1 seek=10000 conv=notrunc status=none ;;
			*) printf x | dd of="bad/$file" bs=1 seek=9 conv=notrunc status=none ;;
			esac
			folder_refused bad 'and not the stated sha256:'
			files=$((files + 1))
		done < <(cd good && find . -type f | grep -E '[0-9a-f]{64}')
		import_folder good
	done
	assert_equal "$files" 11
}

@test "a missing blob, a wrong size, a FIFO and a path that leads out are refused" {
	make_image image 1.tar 2.tar
	cp -r image sized
	edit sized/index.json '.manifests[0].size += 1'
	folder_refused sized 'bytes, and not the stated'
	edit sized/index.json '.manifests[0].digest = "sha256:../../../../etc/passwd"'
	folder_refused sized 'no SHA-256 digest'

	rm "$(blob image "$(digest_of 2.tar)")"
	folder_refused image 'layer 2 of 2: the archive lacks blobs/sha256/'
	mkfifo "$(blob image "$(digest_of 2.tar)")"
	folder_refused image 'is not a file'

	make_image --docker saved 1.tar
	edit saved/manifest.json ".[0].Layers = [\"../../../../../../../..$PWD/1.tar\"]"
	folder_refused saved 'the archive lacks'
}

@test "an image with no files is refused" {
	make_image none
	folder_refused none 'has no layers'
	make_tar >empty.tar
	make_image empty empty.tar
	folder_refused empty 'leave no files'
}

@test "manifests past the limits are refused" {
	local layers=()
	for _ in {1..257}; do layers+=(1.tar); done
	make_image many "${layers[@]}"
	folder_refused many '257 layers, and the limit is 256'

	make_image large 1.tar
	head -c 4M /dev/zero | tr '\0' ' ' >>large/index.json
	folder_refused large 'index.json is larger than the limit of 4M'

	make_image --config "{\"Env\": [\"A=$(printf '%0100000d' 0)\"], \"Cmd\": 7}" odd 1.tar
	folder_refused odd 'Cmd is not a list of strings'

	for _ in {1..9}; do make_image --nest deep 1.tar; done
	folder_refused deep 'nested deeper than the limit of 8'

	make_image wide 1.tar
	edit wide/index.json '.manifests = [.manifests[0] | limit(600; repeat(.))]'
	folder_refused wide 'limit of 1024 manifests'
}

@test "the config is shown, in one form" {
	make_image --config '{"Env": ["A=b=c", "UNSET"], "User": "7:8", "WorkingDir": "a",
		"Entrypoint": "/bin/x", "Cmd": null, "Labels": {}}' image 1.tar 2.tar
	run -0 import_folder image
	assert_json '.config == {env: ["A=b=c"], user: "7:8", working_dir: "/a", entrypoint: ["/bin/x"], cmd: []}'
	assert_json ".layers == [\"$(digest_of 1.tar)\", \"$(digest_of 2.tar)\"] and .entries == 3"
}

@test "Env, User and WorkingDir are defaults, and no command means Entrypoint and Cmd" {
	local report='echo $A $(id -u):$(id -g) $PWD'
	make_image --config "{\"Env\": [\"A=b=c\"], \"User\": \"7:8\", \"WorkingDir\": \"/a\",
		\"Entrypoint\": [\"sh\", \"-c\"], \"Cmd\": [\"$report\"]}" image "$BUSYBOX_TAR" {1,2}.tar
	import_folder image name=configured
	prints 'b=c 7:8 /a' sessionctl run --image configured
	prints 'b=c 7:8 /a' sessionctl run --image configured -- sh -c "$report"
	prints 'd 1:2 /' sessionctl run --image configured -e A=d -u 1:2 -w / -- sh -c "$report"
}

@test "an export is read by skopeo, umoci and import, with the same files and config" {
	local expected
	api POST '/v1/images/prune?all=true' -f # or shared files would have more links
	eventually prints '' work_in_progress
	make_tar 'dir a mode=750 uid=7 user.note=1' $'file a/caf\xe9 1 mode=4711 gid=8 mtime=5' \
		$'hardlink a/hard a/caf\xe9' 'symlink a/soft /x' 'fifo a/pipe' \
		"file a/$(printf 'long%.0s' {1..50}) 1" >3.tar
	make_image --config '{"Env": ["A=b"], "Cmd": ["x"], "WorkingDir": "/a"}' image "$BUSYBOX_TAR" {1,2,3}.tar
	import_folder image name=out:v3 >before.json
	expected=$(in_image out:v3 "$(listing a bin)")
	api GET /v1/images/out:v3/export -f -o out.tar

	assert_json '.config == {Env: ["A=b"], Cmd: ["x"], WorkingDir: "/a"}' \
		"$(skopeo inspect --config oci-archive:out.tar)"
	skopeo inspect docker-archive:out.tar
	skopeo copy -q --insecure-policy oci-archive:out.tar oci:copy:v3
	umoci unpack --image copy:v3 bundle
	prints "$expected" env -C bundle/rootfs busybox sh -c "$(listing a bin)"
	prints 1 python3 -c 'import os; print(os.getxattr("bundle/rootfs/a", "user.note").decode())'

	sessionctl image rm out:v3
	sessionctl image import - <out.tar
	prints "$expected" in_image out:v3 "$(listing a bin)"
	assert_json ".config == $(jq -c .config before.json)" "$(api GET /v1/images/out:v3)"
	run -22 api GET /v1/images/absent/export -f
}

@test "an export keeps the names of attributes, whatever bytes they have" {
	local list='import glob, os, sys; print(*sorted(os.listxattr(*glob.glob(sys.argv[1]))))'
	import_entries 'file odd 1 user.a%b=1 user.é=2 user.plain=3'
	sessionctl image export image -o out.tar
	sessionctl image rm image
	eventually prints '' work_in_progress
	sessionctl image import out.tar --name image
	prints 'user.a%b user.plain user.é' python3 -c "$list" "$SESSIONCTL_ROOT/images/v1/trees/*/odd"
	sessionctl image rm image
}

@test "an export is confined, outlasts its image, and ends with its reader" {
	local pid client
	head -c 16M /dev/urandom >large
	tar -cf flat.tar large
	mkfifo pipe
	for ending in read close; do
		sessionctl image import flat.tar
		api GET /v1/images/flat/export -f >pipe 3>&- &
		client=$!
		exec 5<pipe
		dd bs=512 count=1 iflag=fullblock status=none <&5 >out.tar
		pid=$(pgrep -P "$(manager_pid)" -f 'session-unpack export')
		prints '' ls -A "/proc/$pid/root/"
		grep -E '^Uid:(.[1-9][0-9]+){4}$' "/proc/$pid/status"
		grep $'^Seccomp:\t2' "/proc/$pid/status"
		sessionctl image rm flat
		if [[ $ending == read ]]; then
			cat <&5 >>out.tar
			ends_with 0 "$client"
			skopeo copy -q --insecure-policy oci-archive:out.tar dir:whole
		fi
		exec 5<&-
		eventually gone "$pid"
		eventually not test -e "$(tree_of flat.tar)"
	done
}
