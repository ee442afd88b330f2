#include "cli/options.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/nearest.h"
#include "cli/option_readers.h"

#define MEMBER(name) offsetof(struct invocation, name), NULL
#define SESSION(key) offsetof(struct invocation, session), key
#define EXEC(key) offsetof(struct invocation, exec), key
#define BODY(key) offsetof(struct invocation, body), key

const struct option_spec options[] = {
	{ SET_SESSION, 0, "image", "NAME|FILE", option_word, MEMBER(image),
	  "a stored image, or an archive or folder, read on first use" },
	{ SET_SESSION, 0, "environment", "NAME|FILE", option_word, MEMBER(environment),
	  "stored settings, or a file of them; options add to it" },
	{ SET_SESSION, 0, "bundle", "DIR", option_word, MEMBER(bundle),
	  "an OCI runtime bundle: its root, process and limits" },
	{ SET_SESSION, 0, "name", "NAME", option_text, SESSION("name"),
	  "a name to use in place of the id" },
	{ SET_SESSION, 0, "label", "K=V", option_label, SESSION("labels"),
	  "a label to find it by; repeatable" },
	{ SET_SESSION, 0, "allow", "HOST,...", option_hosts, SESSION("network.allow"),
	  "hosts it may reach; repeatable (default: none)" },
	{ SET_SESSION, 0, "deny", "HOST,...", option_some_hosts, SESSION("network.deny"),
	  "exceptions to --allow; repeatable" },
	{ SET_SESSION, 0, "unlisted", "refuse|ask", option_text, SESSION("network.unlisted"),
	  "ask: other hosts wait for a decision (default: refuse)" },
	{ SET_SESSION, 0, "ask-timeout", "DURATION", option_duration,
	  SESSION("network.ask_timeout"), "then they are refused (default: 2m)" },
	{ SET_SESSION, 0, "secret", "NAME", option_secret, SESSION("secrets"),
	  "variable NAME stands in for this secret; repeatable" },
	{ SET_SESSION, 0, "rootfs", "MODE", option_text, SESSION("rootfs"),
	  "read-only (default), or ephemeral: writes end with it" },
	{ SET_SESSION, 0, "scratch", "SIZE", option_size, SESSION("scratch"),
	  "all writable space (default: half of memory)" },
	{ SET_SESSION, 0, "mount", "SRC:DST[:MODE]", option_mount, SESSION("mounts"),
	  "a host path: ro (default), rw or cow; repeatable" },
	{ SET_SESSION, 0, "volume", "NAME:DST[:MODE]", option_volume, SESSION("volumes"),
	  "a folder that outlives it: rw (default) or ro; repeatable" },
	{ SET_SESSION, 0, "memory", "SIZE", option_size, SESSION("limits.memory"),
	  "memory limit (default: 1G)" },
	{ SET_SESSION, 0, "cpus", "N", option_number, SESSION("limits.cpus"),
	  "CPU limit, such as 0.5 (default: a fair share)" },
	{ SET_SESSION, 0, "pids", "N", option_count, SESSION("limits.pids"),
	  "limit on processes and threads (default: 1024)" },
	{ SET_SESSION, 0, "budget", "K=V", option_amount, SESSION("budget"),
	  "calls, call_time, cpu, egress or cost; repeatable" },
	{ SET_SESSION, 0, "exec", "once|false", option_switch, SESSION("exec"),
	  "only one program may run, or none" },
	{ SET_SESSION, 0, "ttl", "DURATION", option_duration, SESSION("ttl"),
	  "end it this long after its start" },
	{ SET_SESSION, 0, "idle-timeout", "DURATION", option_duration, SESSION("idle_timeout"),
	  "end it once it has been unused for this long" },
	{ SET_SESSION, 0, "idempotency-key", "KEY", option_header, MEMBER(idempotency_key),
	  "a repeat with this key makes no second session" },

	{ SET_MCP, 0, "tools", "[NAME,...]", option_tools, MEMBER(tools),
	  "also offer sb_exec, sb_edit and sb_fetch, or those named" },
	{ SET_MCP, 0, "session", "SESSION", option_word, MEMBER(attach_to),
	  "use this one, and leave it running" },

	{ SET_BUILD, 0, "image", "NAME|FILE", option_word, MEMBER(image),
	  "the image to start from" },
	{ SET_BUILD, 0, "name", "NAME", option_text, BODY("name"), "the new image's name" },
	{ SET_BUILD, 0, "package", "MANAGER=NAME", option_package, BODY("packages"),
	  "from apt, pip, npm, cargo, gem or go; repeatable" },
	{ SET_BUILD, 0, "setup", "COMMAND", option_item, BODY("setup"),
	  "for /bin/sh, after the packages; repeatable" },
	{ SET_BUILD, 0, "prepare", "COMMAND", option_item, BODY("build.prepare"),
	  "the same, before the packages" },
	{ SET_BUILD, 0, "allow", "HOST,...", option_hosts, BODY("build.allow"),
	  "hosts it may reach, beside the packages' mirrors" },
	{ SET_BUILD, 0, "memory", "SIZE", option_size, BODY("build.limits.memory"),
	  "memory limit (default: 1G)" },
	{ SET_BUILD, 0, "cpus", "N", option_number, BODY("build.limits.cpus"),
	  "CPU limit (default: a fair share)" },
	{ SET_BUILD, 0, "pids", "N", option_count, BODY("build.limits.pids"),
	  "limit on processes and threads (default: 1024)" },
	{ SET_BUILD, 0, "scratch", "SIZE", option_size, BODY("build.scratch"),
	  "room for all that it writes (default: half of memory)" },
	{ SET_BUILD, 0, "timeout", "DURATION", option_duration, BODY("build.timeout"),
	  "for all the commands together (default: 30m)" },

	{ SET_WRAP, 's', "settings", "FILE", option_word, MEMBER(settings),
	  "srt's settings (default: ~/.srt-settings.json, if any)" },
	{ SET_WRAP, 'c', "command", "STRING", option_word, MEMBER(shell_command),
	  "run this with bash -c" },
	{ SET_WRAP, 'd', "debug", NULL, option_flag, MEMBER(debug),
	  "print each connection and refusal" },
	{ SET_WRAP, 0, "control-fd", "N", option_word, MEMBER(control_fd),
	  "take new lists of hosts from it: settings, one a line" },
	{ SET_WRAP, 0, "allow", "HOST,...", option_hosts, SESSION("network.allow"),
	  "further hosts it may reach; repeatable" },
	{ SET_WRAP, 0, "name", "NAME", option_text, SESSION("name"), "a name for its session" },
	{ SET_WRAP, 0, "memory", "SIZE", option_size, SESSION("limits.memory"),
	  "memory limit (default: the host's)" },
	{ SET_WRAP, 0, "timeout", "DURATION", option_duration, EXEC("timeout"),
	  "kill it after this long, and exit with 124" },

	{ SET_ENV, 'e', "env", "K[=V]", option_variable, MEMBER(env),
	  "set a variable; K alone copies yours; repeatable" },
	{ SET_ENV, 0, "env-file", "FILE", option_path, MEMBER(env_files),
	  "read variables from lines of K=V; repeatable" },

	{ SET_EXEC, 'w', "workdir", "DIR", option_text, EXEC("cwd"),
	  "working directory (default: the image's, or /scratch)" },
	{ SET_EXEC, 'u', "user", "USER[:GROUP]", option_text, EXEC("user"),
	  "a name or number (default: the image's, or root)" },
	{ SET_EXEC, 0, "timeout", "DURATION", option_duration, EXEC("timeout"),
	  "then kill all that the command started; exit 124" },
	{ SET_EXEC, 't', "tty", NULL, option_flag, MEMBER(terminal),
	  "give the command a terminal" },
	{ SET_EXEC, 'd', "detach", NULL, option_flag, MEMBER(background),
	  "run in the background and print an id" },
	{ SET_EXEC, 'n', "no-stdin", NULL, option_flag, MEMBER(no_stdin),
	  "give the command no standard input" },
	{ SET_EXEC, 'i', "interactive", NULL, option_flag, MEMBER(stdin_asked),
	  "forward input (the default); with -d, keep it open" },

	{ SET_LS, 'a', "all", NULL, option_flag, MEMBER(all), "include ended sessions" },
	{ SET_LS, 0, "tenant", "NAME", option_word, MEMBER(tenant), "only this tenant's sessions" },
	{ SET_DESTROY, 'a', "all", NULL, option_flag, MEMBER(all),
	  "every running session of yours" },
	{ SET_DESTROY, 0, "tenant", "NAME", option_word, MEMBER(tenant),
	  "for the operator: this tenant's, in place of its own" },
	{ SET_DESTROY, 0, "all-tenants", NULL, option_flag, MEMBER(all_tenants),
	  "for the operator: every tenant's" },
	{ SET_FILTER, 0, "label", "K=V", option_filter, MEMBER(filters),
	  "sessions with this label; repeatable, all must match" },

	{ SET_EVENTS, 'f', "follow", NULL, option_flag, MEMBER(follow),
	  "go on until the session ends" },
	{ SET_EVENTS, 0, "suggest", NULL, option_flag, MEMBER(suggest),
	  "print the allow list that its refusals call for" },
	{ SET_AFTER, 0, "after", "SEQ", option_word, MEMBER(after),
	  "skip events up to this number" },

	{ SET_IMPORT, 0, "name", "NAME", option_word, MEMBER(name),
	  "the image's name (default: from the file's)" },
	{ SET_IMPORT, 0, "digest", "sha256:HEX", option_word, MEMBER(image_digest),
	  "fail unless the archive has this digest" },

	{ SET_PULL, 0, "name", "NAME", option_text, BODY("name"),
	  "the image's name (default: REF)" },
	{ SET_PLATFORM, 0, "platform", "OS/ARCH", option_platform, MEMBER(platform),
	  "which image of several to take (default: the host's)" },
	{ SET_EXPORT, 'o', "output", "FILE", option_word, MEMBER(output),
	  "where to write it (default: standard output)" },
	{ SET_PRUNE, 'a', "all", NULL, option_flag, MEMBER(all), "those with names too" },

	{ SET_AWAIT, 0, "timeout", "DURATION", option_duration, BODY("timeout"),
	  "then give up (default: 30s)" },
	{ SET_FIXTURE, 0, "private", NULL, option_true, BODY("private"),
	  "start a manager for it even if one is running" },

	{ SET_APPLY, 0, "name", "NAME", option_word, MEMBER(name),
	  "store it under this name (default: the file's)" },

	{ SET_EXTEND, 0, "ttl", "DURATION", option_duration, BODY("ttl"),
	  "end it this long from now; 0 for never" },
	{ SET_EXTEND, 0, "idle-timeout", "DURATION", option_duration, BODY("idle_timeout"),
	  "end it once unused for this long; 0 for never" },
	{ SET_ATTACH, 'i', "interactive", NULL, option_flag, MEMBER(stdin_asked),
	  "forward input too; on a terminal, Ctrl-] leaves" },

	{ SET_APPROVE, 0, "scope", "once|session", option_text, BODY("scope"),
	  "session: later connections pass too (default: once)" },
	{ SET_SECRET, 0, "host", "HOST,...", option_some_hosts, BODY("hosts"),
	  "where the value may go; repeatable; needed for a new secret" },

	{ SET_TENANT, 0, "quota", "K=V", option_amount, BODY("quotas"),
	  "such as sessions=20, memory=16G or cpus=unlimited; repeatable" },
	{ SET_TENANT, 0, "allow", "HOST,...", option_hosts, BODY("network.allow"),
	  "all that its sessions may list (default: any public host)" },
	{ SET_TENANT, 0, "deny", "HOST,...", option_some_hosts, BODY("network.deny"),
	  "hosts that none of its sessions reaches" },
	{ SET_TENANT, 0, "ttl", "DURATION", option_duration, BODY("ttl"),
	  "for its sessions that set none; 0 for none" },
	{ SET_TENANT, 0, "idle-timeout", "DURATION", option_duration, BODY("idle_timeout"),
	  "likewise" },
	{ SET_TENANT, 0, "max-ttl", "DURATION", option_duration, BODY("max_ttl"),
	  "no session of its lasts longer" },
	{ SET_RESET, 0, "reset", "KEY", option_reset, BODY(NULL),
	  "restore a default, such as quotas.memory or network.deny" },

	{ SET_DRAIN, 0, "timeout", "DURATION", option_duration, BODY("timeout"),
	  "stop waiting after this long, and fail; no session is ended" },
	{ SET_DRAIN, 0, "cancel", NULL, option_true, BODY("cancel"), "take new sessions again" },

	{ SET_TOKEN, 0, "name", "NAME", option_text, BODY("name"), "a reminder of what it is for" },
	{ SET_TOKEN, 0, "ttl", "DURATION", option_duration, BODY("ttl"), "then it expires" },
	{ SET_TOKEN, 0, "session", "SESSION", option_text, BODY("session"),
	  "it sees this session and nothing else" },
	{ SET_TOKEN, 0, "use-only", NULL, option_true, BODY("use_only"),
	  "and cannot destroy, extend or pause it" },

	{ SET_VOLUME, 0, "size", "SIZE", option_size, BODY("size"),
	  "its fixed size (default: 1G)" },

	{ SET_FILES, 'u', "user", "USER[:GROUP]", option_word, MEMBER(user),
	  "act as this user of the session (default: the image's, or root)" },
	{ SET_CP, 'r', "recursive", NULL, option_flag, MEMBER(recursive),
	  "changes nothing: a folder is always copied whole" },
	{ SET_STAT, 'L', "follow", NULL, option_flag, MEMBER(follow),
	  "describe what a link leads to" },
	{ SET_MKDIR, 'm', "mode", "OCTAL", option_word, MEMBER(mode),
	  "the folder's mode, such as 700" },
	{ SET_MV, 'f', "force", NULL, option_flag, MEMBER(force), "replace what is there" },
	{ SET_RM, 'r', "recursive", NULL, option_flag, MEMBER(recursive),
	  "remove folders with all that they hold" },

	{ SET_QUIET, 'q', "quiet", NULL, option_flag, MEMBER(quiet),
	  "print no warnings, refusals, notices or progress" },
	{ SET_JSON, 0, "json", NULL, option_flag, MEMBER(json), "print records as JSON" },
	{ SET_GLOBAL, 0, "root", "DIR", option_word, MEMBER(root),
	  "the state directory (or SESSIONCTL_ROOT)" },
	{ SET_GLOBAL, 'h', "help", NULL, option_flag, MEMBER(help), "show help and examples" },
	{ SET_GLOBAL, 0, "version", NULL, option_flag, MEMBER(version), "show the version" },
	{ 0 },
};

bool option_applies(const struct option_spec *option, const struct command *command)
{
	return option->set & (SET_GLOBAL | (command ? command->option_sets : 0));
}

static bool is_spelled(const struct option_spec *option, const char *word)
{
	return word[1] == '-' ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter;
}

static void explain_misplaced(const struct option_spec *option, const struct command *command,
			      const char *word, struct error *err)
{
	if (!command) {
		error_set(err, ERROR_INVALID, "%s goes after the command's name", word);
		return;
	}
	error_set(err, ERROR_INVALID, "%s does not take %s", command->name, word);
	if (option->set == SET_SESSION && command->runs_program)
		error_remedy(err, "it is a setting of the session: give it to create or run");
}

const struct option_spec *options_find(const struct command *command, const char *word,
				       struct error *err)
{
	struct nearest nearest = { .typed = word + 2 };
	const struct option_spec *misplaced = NULL;

	for (const struct option_spec *option = options; option->name; option++) {
		bool applies = option_applies(option, command);

		if (is_spelled(option, word) && applies)
			return option;
		if (is_spelled(option, word) && !misplaced)
			misplaced = option;
		if (applies && word[1] == '-')
			nearest_consider(&nearest, option->name, option->name);
	}
	if (misplaced) {
		explain_misplaced(misplaced, command, word, err);
		return NULL;
	}
	error_set(err, ERROR_INVALID, "unknown option %s", word);
	if (nearest.best)
		error_remedy(err, "did you mean --%s?", nearest.best);
	return NULL;
}

int options_refuse_single_dash(const char *word, struct error *err)
{
	for (const struct option_spec *option = options; option->name; option++) {
		size_t length = strlen(option->name);

		if (strncmp(word + 1, option->name, length) != 0 ||
		    (word[1 + length] != '\0' && word[1 + length] != '='))
			continue;
		error_set(err, ERROR_INVALID, "unknown option -%s", option->name);
		return error_remedy(err, "did you mean --%s?", option->name);
	}
	return 0;
}
