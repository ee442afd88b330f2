"""A whole session beside bubblewrap, and a command in one beside nsenter."""

from timing import ROUNDS, SESSION, compare, inspect, interleave, output

compare("A whole sandbox", "ms", interleave({
    "bubblewrap": "bwrap --unshare-all --ro-bind root / --proc /proc"
                  " --dev /dev --tmpfs /tmp /bin/true",
    "sessionctl run": f"sessionctl run {SESSION} -- /bin/true",
}, ROUNDS))

session = output(f"sessionctl create {SESSION}")
compare("A command in one", "ms", interleave({
    "nsenter": f"nsenter -a -t {inspect(session)['pid']} /bin/true",
    "sessionctl exec": f"sessionctl exec {session} -- /bin/true",
}, ROUNDS))
output(f"sessionctl destroy {session}")
