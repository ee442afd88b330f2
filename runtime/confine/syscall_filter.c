#include "runtime/confine/syscall_filter.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/base/file.h"

static void release_context(scmp_filter_ctx *context)
{
	if (*context)
		seccomp_release(*context);
}

static int add_rule(scmp_filter_ctx context, const struct syscall_rule *rule, struct error *err)
{
	struct scmp_arg_cmp tests[COUNT_OF(rule->tests)];
	unsigned count = 0;
	int number = seccomp_syscall_resolve_name(rule->name);

	if (number == __NR_SCMP_ERROR)
		return error_set(err, ERROR_INTERNAL, "libseccomp does not know %s", rule->name);
	if (number < 0)
		return 0; /* not a call on this architecture */

	for (size_t i = 0; i < COUNT_OF(rule->tests); i++)
		if (rule->tests[i].mask)
			tests[count++] = SCMP_CMP(rule->tests[i].argument, SCMP_CMP_MASKED_EQ,
						  rule->tests[i].mask, rule->tests[i].value);
		else if (rule->tests[i].value)
			tests[count++] = SCMP_CMP(rule->tests[i].argument, SCMP_CMP_NE, 0, 0);

	int errnum = rule->errnum == SYSCALL_IGNORED ? 0 : rule->errnum;
	uint32_t action = rule->errnum ? SCMP_ACT_ERRNO(errnum) : SCMP_ACT_ALLOW;
	errno = -seccomp_rule_add_array(context, action, number, count, tests);
	return errno ? error_sys(err, "cannot add a seccomp rule for %s", rule->name) : 0;
}

static int add_policy(scmp_filter_ctx context, const struct syscall_policy *policy,
		      struct error *err)
{
	AUTO_FREE char *names = strdup(policy->allowed ? policy->allowed : "");
	char *rest = names;

	if (!names)
		return error_sys(err, "cannot build the seccomp filter");
	for (const char *name; (name = strsep(&rest, " "));)
		if (*name && add_rule(context, &(struct syscall_rule){ .name = name }, err) < 0)
			return -1;
	for (size_t i = 0; i < policy->rule_count; i++)
		if (add_rule(context, &policy->rules[i], err) < 0)
			return -1;
	return 0;
}

static int export_program(scmp_filter_ctx context, struct sock_fprog *out, struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("seccomp", MFD_CLOEXEC);
	size_t length;

	if (fd < 0 || seccomp_export_bpf(context, fd) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return error_sys(err, "cannot compile the seccomp filter");
	out->filter = (void *)file_slurp(fd, BPF_MAXINSNS * sizeof(*out->filter), &length);
	if (!out->filter)
		return error_sys(err, "cannot read the compiled seccomp filter");
	out->len = length / sizeof(*out->filter);
	return 0;
}

static int compile(uint32_t otherwise, const struct syscall_policy *policies, size_t count,
		   struct sock_fprog *out, struct error *err)
{
	enum {
		BINARY_TREE = 2
	};
	CLEANUP(release_context) scmp_filter_ctx context = seccomp_init(otherwise);

	if (!context || seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) < 0 ||
	    seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) < 0)
		return error_set(err, ERROR_UNSUPPORTED, "this kernel has no usable seccomp");
	for (size_t i = 0; i < count; i++)
		if (add_policy(context, &policies[i], err) < 0)
			return -1;
	return export_program(context, out, err);
}

int syscall_filter_compile(const struct syscall_policy *policies, size_t count,
			   struct sock_fprog *out, struct error *err)
{
	return compile(policies->kill ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(ENOSYS), policies,
		       count, out, err);
}

/* Loading two filters would do the same, but each costs every session time and memory. */
int syscall_filter_except(struct sock_fprog *program, const struct syscall_rule *rules,
			  size_t count, struct error *err)
{
	const struct syscall_policy policy = { .rules = rules, .rule_count = count };
	struct sock_fprog front = { 0 };

	if (compile(SCMP_ACT_ALLOW, &policy, 1, &front, err) < 0)
		return -1;

	AUTO_FREE struct sock_filter *first = front.filter;
	struct sock_filter *both = calloc(front.len + program->len, sizeof(*both));
	if (!both)
		return error_sys(err, "cannot build the seccomp filter");
	for (unsigned i = 0; i < front.len; i++) {
		const struct sock_filter go_on = BPF_STMT(BPF_JMP | BPF_JA, front.len - i - 1);
		bool allows = first[i].code == (BPF_RET | BPF_K) && first[i].k == SECCOMP_RET_ALLOW;

		both[i] = allows ? go_on : first[i];
	}
	memcpy(both + front.len, program->filter, program->len * sizeof(*both));
	free(program->filter);
	*program = (struct sock_fprog){ front.len + program->len, both };
	return 0;
}

int syscall_filter_load(const struct sock_fprog *program, struct error *err)
{
	const unsigned every_thread = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;

	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, every_thread, program) < 0)
		return error_sys(err, "cannot load the seccomp filter");
	return 0;
}

int syscall_filter_enter(const struct syscall_policy *policies, size_t count, struct error *err)
{
	struct sock_fprog program = { 0 };

	if (syscall_filter_compile(policies, count, &program, err) < 0)
		return -1;

	int result = syscall_filter_load(&program, err);
	free(program.filter);
	return result;
}
