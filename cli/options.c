#include "cli/options.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/option_readers.h"
#include "cli/suggestion.h"

#define MEMBER(name) offsetof(struct invocation, name), NULL
#define SESSION(key) offsetof(struct invocation, session), key
#define EXEC(key) offsetof(struct invocation, exec), key

const struct option_spec options[] = {
	{ SET_SESSION, 0, "image", "NAME|FILE", option_word, MEMBER(image),
	  "a stored image, or an archive, unpacked on first use" },
	{ SET_SESSION, 0, "name", "NAME", option_text, SESSION("name"),
	  "a name to use in place of the id" },
	{ SET_SESSION, 0, "label", "K=V", option_label, SESSION("labels"),
	  "a label to find it by; repeatable" },
	{ SET_SESSION, 0, "allow", "HOST,...", option_hosts, SESSION("network.allow"),
	  "hosts it may reach; repeatable (default: none)" },
	{ SET_SESSION, 0, "deny", "HOST,...", option_denied_hosts, SESSION("network.deny"),
	  "exceptions to --allow; repeatable" },
	{ SET_SESSION, 0, "unlisted", "refuse", option_text, SESSION("network.unlisted"),
	  "what other hosts get" },
	{ SET_SESSION, 0, "rootfs", "MODE", option_text, SESSION("rootfs"),
	  "read-only (default), or ephemeral: writes end with it" },
	{ SET_SESSION, 0, "scratch", "SIZE", option_size, SESSION("scratch"),
	  "all writable space (default: half of memory)" },
	{ SET_SESSION, 0, "mount", "SRC:DST[:MODE]", option_mount, SESSION("mounts"),
	  "a host path: ro (default), rw or cow; repeatable" },
	{ SET_SESSION, 0, "memory", "SIZE", option_size, SESSION("limits.memory"),
	  "memory limit (default: 1G)" },
	{ SET_SESSION, 0, "cpus", "N", option_number, SESSION("limits.cpus"),
	  "CPU limit, such as 0.5 (default: a fair share)" },
	{ SET_SESSION, 0, "pids", "N", option_count, SESSION("limits.pids"),
	  "limit on processes and threads (default: 1024)" },

	{ SET_ENV, 'e', "env", "K[=V]", option_variable, MEMBER(env),
	  "set a variable; K alone copies yours; repeatable" },
	{ SET_ENV, 0, "env-file", "FILE", option_env_file, MEMBER(file_env),
	  "read variables from lines of K=V; repeatable" },

	{ SET_EXEC, 'w', "workdir", "DIR", option_text, EXEC("cwd"),
	  "working directory (default: /scratch)" },
	{ SET_EXEC, 'u', "user", "USER[:GROUP]", option_text, EXEC("user"),
	  "a name or number in the session (default: root)" },
	{ SET_EXEC, 0, "timeout", "DURATION", option_duration, EXEC("timeout"),
	  "then kill all that the command started; exit 124" },
	{ SET_EXEC, 't', "tty", NULL, option_flag, MEMBER(terminal),
	  "give the command a terminal" },
	{ SET_EXEC, 'd', "detach", NULL, option_flag, MEMBER(background),
	  "run in the background and print an id" },
	{ SET_EXEC, 'n', "no-stdin", NULL, option_flag, MEMBER(no_stdin),
	  "give the command no standard input" },
	{ SET_EXEC, 'i', "interactive", NULL, option_flag, MEMBER(stdin_asked),
	  "forward standard input (the default)" },

	{ SET_LS, 'a', "all", NULL, option_flag, MEMBER(all), "include ended sessions" },
	{ SET_DESTROY, 'a', "all", NULL, option_flag, MEMBER(all), "every running session" },
	{ SET_FILTER, 0, "label", "K=V", option_filter, MEMBER(filters),
	  "sessions with this label; repeatable, all must match" },

	{ SET_EVENTS, 'f', "follow", NULL, option_flag, MEMBER(follow),
	  "go on until the session ends" },
	{ SET_EVENTS, 0, "after", "SEQ", option_word, MEMBER(after),
	  "skip events up to this number" },

	{ SET_IMPORT, 0, "name", "NAME", option_word, MEMBER(image_name),
	  "the image's name (default: from the file's)" },
	{ SET_IMPORT, 0, "digest", "sha256:HEX", option_word, MEMBER(image_digest),
	  "fail unless the archive has this digest" },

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
	struct suggestion suggestion = { .typed = word + 2 };
	const struct option_spec *misplaced = NULL;

	for (const struct option_spec *option = options; option->name; option++) {
		bool applies = option_applies(option, command);

		if (is_spelled(option, word) && applies)
			return option;
		if (is_spelled(option, word) && !misplaced)
			misplaced = option;
		if (applies && word[1] == '-')
			suggestion_consider(&suggestion, option->name, option->name);
	}
	if (misplaced) {
		explain_misplaced(misplaced, command, word, err);
		return NULL;
	}
	error_set(err, ERROR_INVALID, "unknown option %s", word);
	if (suggestion.best)
		error_remedy(err, "did you mean --%s?", suggestion.best);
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
