"""A whole session beside the other runtimes. It runs under `own-cgroups`."""

import json
import os
import pathlib

from timing import ROUNDS, SESSION, SRT, compare, interleave, output

HERE = pathlib.Path.cwd()
PODMAN = (f"podman --root {HERE}/podman --storage-driver overlay"
          f" --network-config-dir {HERE}/podman/networks --runtime crun"
          " --network-backend netavark --cgroup-manager cgroupfs"
          " --events-backend none")


def write_bundle():
    output("runc spec")
    config = json.loads((HERE / "config.json").read_text())
    config["root"]["path"] = "root"
    config["process"].update(args=["/bin/true"], terminal=False)
    config["linux"]["cgroupsPath"] = "/peer"
    (HERE / "config.json").write_text(json.dumps(config))


write_bundle()
output("tar -C root -cf root.tar .")
output(f"{PODMAN} import -q root.tar busybox")
compare("A whole sandbox", "ms", interleave({
    "sessionctl run": f"sessionctl run {SESSION} -- /bin/true",
    "crun": f"crun run peer{os.getpid()}",
    "runc": f"runc run peer{os.getpid()}",
    "podman": f"{PODMAN} run --rm --pull never --read-only --network bridge"
              " --ulimit nofile=1024:1024 --ulimit nproc=1024:1024"
              " busybox /bin/true",
    "srt": f"{SRT} /bin/true",
}, max(ROUNDS // 10, 1), warm_up=2))
