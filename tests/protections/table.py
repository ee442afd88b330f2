"""Each protection, the edits that remove it, and the test that must notice.

With the protection gone, its test may still touch only its own fixtures. So
the user, mount and pid namespaces, the unpacker's chroot and the ban on
setuid files are never removed: their tests would then act on the real host.
"""

from typing import NamedTuple


class Edit(NamedTuple):
    path: str
    old: str  # is there exactly once; any white space matches any other
    new: str


class Protection(NamedTuple):
    name: str
    test: str     # the start of one title in tests/integration
    symptom: str  # a pattern in its failure, so that no other failure counts
    edits: list


def never(path, condition):
    return Edit(path, condition, f"0 && {condition}")


SANDBOX = "runtime/sandbox/sandbox.c"
CGROUP = "runtime/sandbox/cgroup.c"
RULESET = "netns/ruleset.c"

NAMESPACES = "a session has all seven namespaces"
PRIVILEGES = "root keeps eight capabilities"
MOUNT_TABLE = "the mount table has nothing of the host's"
INHERITANCE = "a command inherits nothing from a manager"
FORGERY = "a source address cannot be forged"
OTHER_NAME = "an unlisted name on a listed one's address"

PROCESSES = [
    Protection("ipc namespace", NAMESPACES, "actual +: ipc 1", [
        Edit(SANDBOX, "CLONE_NEWIPC", "0")]),
    Protection("uts namespace", NAMESPACES, "actual +: uts 1", [
        Edit(SANDBOX, "CLONE_NEWUTS", "0"),
        never(SANDBOX, "sethostname("),
        never(SANDBOX, "setdomainname(")]),
    Protection("cgroup namespace", NAMESPACES, "actual +: cgroup 1", [
        Edit(SANDBOX, "CLONE_NEWCGROUP", "0")]),
    Protection("network namespace", "abstract unix sockets of the host",
               "in_python intruder", [
                   never(SANDBOX, "setns(report.fds[0]")]),

    # All get the range that their manager claimed first, so it is no one
    # else's.
    Protection("ids of its own", "each session has its own 65,536 host ids",
               "actual +: 2", [
                   Edit("runtime/confine/id_range.c",
                        "if (try_claim(fd, *first))",
                        "static uid_t one; if (one ? (*first = one) : "
                        "try_claim(fd, *first) && (one = *first))")]),
    Protection("capability drop", PRIVILEGES, "line +: CapEff", [
        Edit(SANDBOX, "capabilities_keep_only(",
             "prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || "
             "0 && capabilities_keep_only("),
        Edit(SANDBOX, "#include <sched.h>",
             "#include <sched.h>\n#include <sys/prctl.h>")]),

    # Without it, only a process that still has its capabilities may load a
    # filter.
    Protection("no_new_privs", PRIVILEGES, "line +: NoNewPrivs", [
        never(SANDBOX, "syscall_filter_load("),
        Edit(SANDBOX, "capabilities_keep_only(",
             "syscall_filter_load(&kit->filter, err) < 0 || "
             "capabilities_keep_only("),
        Edit("runtime/confine/capabilities.c", "prctl(PR_SET_NO_NEW_PRIVS",
             "getpid() != 1 && prctl(PR_SET_NO_NEW_PRIVS")]),
    Protection("seccomp", "system calls that lead out", "unshare-user ok", [
        never(SANDBOX, "syscall_filter_load(")]),
    Protection("init is not dumpable", "a command can neither read nor kill",
               "expected a failure.*/proc/1/environ", [
                   never("runtime/init/main.c", "prctl(PR_SET_DUMPABLE")]),

    # Four places close them. The test's own is 200; with the lower ones left
    # open too, no session would start.
    Protection("descriptor closing", INHERITANCE, "ls /proc/../fd", [
        Edit(path, "~0U", "199")
        for path in ["runtime/api/main.c", "runtime/base/process.c", SANDBOX,
                     "runtime/init/monitor.c"]]),

    # Init starts with no variables, and clears them again for each command.
    Protection("environment scrubbing", INHERITANCE, "SECRET", [
        Edit(SANDBOX, "(char *[]){ NULL }", "environ"),
        never("runtime/init/command.c", "clearenv()")]),

    # The limits are only loosened, so that no test can run away.
    Protection("memory limit", "a memory hog is killed",
               "expected exit code 137, got 0", [
                   Edit(CGROUP, "limit_memory(cgroup,",
                        "limit_memory(cgroup, (256 << 20) +")]),
    Protection("process limit", "a fork bomb stays within its limit",
               "substring +: limit of 32 processes", [
                   Edit(CGROUP, "limits->pids.value)",
                        "limits->pids.value + 100)")]),
]

FILES = [
    Protection("read-only root", "the root is read-only",
               "expected exit code 1, got 0", [
                   never("runtime/sandbox/rootfs.c",
                         "mount_make_read_only(")]),
    Protection("read-only mounts", "nothing changes the source of a ro",
               r'prints "\$before" state', [
                   Edit("runtime/sandbox/host_tree.c", "MOUNT_ATTR_RDONLY",
                        "0")]),
    Protection("/proc masks", "/dev is minimal", "actual +: locks sys", [
        Edit("runtime/sandbox/procfs.c", "if (is_shown(name))",
             'if (is_shown(name) || strcmp(name, "locks") == 0)')]),
    Protection("nodev", MOUNT_TABLE, "prints '/dev /dev/pts'", [
        Edit("runtime/sandbox/mount.h", "| MOUNT_ATTR_NODEV)", ")")]),
    Protection("nosuid", MOUNT_TABLE, "nosuid/", [
        Edit("runtime/sandbox/mount.h", "(MOUNT_ATTR_NOSUID |", "(")]),

    # The unpacker's root would still hold such a path in.
    Protection("no .. in an archive", "an entry with .. fails the import",
               "refused bad.tar", [
                   never("images/unpack/path.c", "length == 2")]),
    Protection("the unpacker's seccomp", "the unpacker sees only its",
               "line +: Seccomp", [
                   never("images/unpack/jail.c", "syscall_filter_enter(")]),
    Protection("wrap's guard", "protected names cannot be made",
               "> yes for n in .bashrc", [
                   Edit("runtime/init/guard.c", "return forbidden &&",
                        "return 0 &&")]),
]

NETWORK = [
    # The route check and the gateway stand behind these two, so their test
    # counts what the table itself lets through.
    Protection("default drop", FORGERY, "prints 0 admitted", [
        Edit(RULESET, "NF_DROP", "NF_ACCEPT")]),
    Protection("source check", FORGERY, "prints 0 admitted", [
        Edit(RULESET, "rule_key_in(&rule, elements_set_name(SET_SOURCES));",
             "rule.key_words = 0;")]),
    Protection("the table's owner", "flushing the ruleset or deleting",
               "table inet sessiond", [
                   Edit(RULESET, "NFT_TABLE_F_OWNER", "0")]),

    # The table and the gateway each refuse an unlisted name, and an unlisted
    # address.
    Protection("allow list, for names", "an absent or empty allow list",
               "curl ended with 0 for api.example.com", [
                   Edit(RULESET, "RESPONDER_PORT", "RELAY_PORT"),
                   Edit("netns/gateway/destination.c", "to->named ? allowlist",
                        "to->named ? VERDICT_ALLOWED : 0 ? allowlist")]),
    Protection("allow list, for addresses", "addresses and CIDRs open",
               "curl ended with 0 for 203.0.113.11", [
                   Edit(RULESET, '"by_address", "refuse"',
                        '"by_address", "relay"'),
                   Edit("netns/gateway/destination.c",
                        ": check_address(policy, to)", ": VERDICT_ALLOWED")]),
    Protection("private-address check", "a listed name may not lead to",
               "expected a failure.*loop.example.com", [
                   Edit("runtime/policy/allowlist.c",
                        "address_classify6(address) == ADDRESS_PUBLIC "
                        "&& !is_local", "1")]),
    Protection("SNI check", OTHER_NAME, "https://shared.*got 0", [
        Edit("netns/gateway/name_check_hello.c", "name_verdict_compare(",
             "1 || name_verdict_compare(")]),
    Protection("Host check", OTHER_NAME, "http://shared.*got 0", [
        Edit("netns/gateway/name_check_lines.c", "name_verdict_compare(",
             "1 || name_verdict_compare(")]),
    Protection("request rules", "a GET-only host gives downloads",
               "# 3000000 [0-9a-f]{64}", [
                   never("netns/inspector/judgement.c",
                         "best < FIT_NORMALIZED")]),
    Protection("verified TLS for secrets", "a server that does not verify",
               "regexp.*\n.*self-signed certificate", [
                   Edit("netns/inspector/tls.c", "SSL_VERIFY_PEER",
                        "SSL_VERIFY_NONE")]),
    Protection("the gateway's seccomp", "the gateway has its own user",
               "regexp +: .Seccomp", [
                   never("netns/gateway/confinement.c",
                         "syscall_filter_enter(")]),
]

TENANTS = [
    Protection("token check", "no token, or a wrong one", "HTTP/1.1 200", [
        Edit("runtime/manager/token.c", "WHERE digest = ?2",
             "WHERE ?2 IS NOT NULL")]),
    Protection("a route's authority", "a tenant cannot make a token for",
               "gets 403", [
                   Edit("runtime/api/router.c", "<= call->route->needs",
                        "<= call->route->needs || 1")]),
    Protection("tenant scoping", "another tenant finds nothing",
               "expected : .* 404\n.*actual +: .* 20.", [
                   Edit("runtime/manager/session_record.c",
                        "tenant = coalesce(?2, tenant) AND id",
                        "coalesce(?2, 1) IS NOT NULL AND id")]),
    Protection("ceiling", "only the operator names host paths",
               r"gets 403.*\$entry", [
                   never("runtime/policy/ceiling.c", "check_hosts(list,")]),
]

PROTECTIONS = PROCESSES + FILES + NETWORK + TENANTS
