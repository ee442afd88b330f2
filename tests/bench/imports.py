"""`image import` beside `tar -x`, and a session from many layers."""

import json
import os
import pathlib
import shutil
import statistics
import subprocess
import tarfile
import time

from timing import REPO, compare, interleave

IMAGES = REPO / "build/test-images"
STATE = pathlib.Path(os.environ["SESSIONCTL_ROOT"])
ROUNDS = 7
MOST_RATIO, MOST_MIB = 1.3, 64


def run(*command):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL)


def settle():
    """No command pays for the writing or deleting that the last one left."""
    while any((STATE / "images/v1/work").iterdir()):
        time.sleep(0.01)
    run("sync", "-f", ".")


def seconds(*command):
    start = time.perf_counter()
    run(*command)
    return time.perf_counter() - start


def time_tar(archive):
    """Returns the time without and with reaching the disk."""
    os.mkdir("unpacked")
    settle()
    unpacking = seconds("tar", "-xf", archive, "-C", "unpacked")
    syncing = seconds("sync", "-f", ".")
    shutil.rmtree("unpacked")
    return unpacking, unpacking + syncing


def import_command(archive):
    return "sessionctl", "image", "import", "-q", archive, "--name", "timed"


def time_import(archive):
    settle()
    elapsed = seconds(*import_command(archive))
    run("sessionctl", "image", "rm", "timed")
    return elapsed


def own_processes():
    for status in pathlib.Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":", 1)
                          for line in status.read_text().splitlines())
        except OSError:
            continue
        name = fields["Name"].strip()
        if name.startswith(("sessiond", "sessionctl", "session-unpack")):
            yield name, int(fields.get("VmHWM", "0 kB").split()[0])


def peak_mib(archive):
    """Adds up the peak resident sizes of client, manager and unpacker."""
    peaks = {}
    with subprocess.Popen(import_command(archive),
                          stdout=subprocess.DEVNULL) as client:
        while client.poll() is None:
            for name, kib in own_processes():
                peaks[name] = max(kib, peaks.get(name, 0))
    run("sessionctl", "image", "rm", "timed")
    return sum(peaks.values()) / 1024


def compare_imports():
    plain, gzipped = str(IMAGES / "debian.tar"), "debian.tar.gz"
    pathlib.Path(gzipped).write_bytes(run("gzip", "-c", plain))
    print(f"\nA Debian tarball of {os.path.getsize(plain) >> 20} MiB, medians"
          f" of {ROUNDS}; the aim is {MOST_RATIO} times `tar -x` at most,"
          f" in under {MOST_MIB} MiB\n")
    print("| Archive | tar -x, s | and sync, s | import, s | Ratio "
          "| Memory, MiB | Aim    |")
    print("|---------|----------:|------------:|----------:|------:"
          "|------------:|--------|")
    for name, archive in ("plain", plain), ("gzip", gzipped):
        rounds = [(*time_tar(archive), time_import(archive))
                  for _ in range(ROUNDS)]
        tar, synced, ours = map(statistics.median, zip(*rounds))
        memory = peak_mib(archive)
        met = ours / tar <= MOST_RATIO and memory < MOST_MIB
        print(f"| {name:7} | {tar:9.2f} | {synced:11.2f} | {ours:9.2f} "
              f"| {ours / tar:5.2f} | {memory:11.1f} "
              f"| {'met' if met else 'missed':6} |", flush=True)


def compare_sessions():
    layers = [str(IMAGES / "busybox.tar")]
    for number in range(2, 128):
        layers.append(f"layer-{number}.tar")
        with tarfile.open(layers[-1], "w") as layer:
            layer.addfile(tarfile.TarInfo(f"layers/{number}"))
    run(REPO / "tests/lib/make-image", "layout", *layers)
    run("tar", "-cf", "layout.tar", "layout")
    commands = {}
    for name, archive in ("flat", layers[0]), ("127 layers", "layout.tar"):
        image = json.loads(run("sessionctl", "image", "import", "--json",
                               archive))["digest"]
        commands[name] = f"sessionctl run --image {image} -- /bin/true"
    compare("An image", "ms", interleave(commands, 200))


compare_imports()
compare_sessions()
