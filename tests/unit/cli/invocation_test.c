#include "cli/invocation.h"

#include <fcntl.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "tests/unit/claims.h"

#define AUTO_INVOCATION CLEANUP(invocation_release)

/* Words are separated by single spaces, so two spaces make an empty word. */
static int parse(struct invocation *call, const char *line, struct error *err)
{
	static char text[512];
	char *argv[40];
	int argc = 0;

	snprintf(text, sizeof(text), "sessionctl %s", line);
	for (char *rest = text; rest;)
		argv[argc++] = strsep(&rest, " ");
	argv[argc] = NULL;
	return invocation_parse(call, argc, argv, err);
}

/* With ' for ", to keep the tables readable. */
static void assert_json(const char *claim, const json_t *value, const char *expected)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);

	for (char *at = text; (at = strchr(at, '"'));)
		*at = '\'';
	assert_same(claim, text, expected);
}

static void leaves_a_program_its_own_words(void **state)
{
	static const struct {
		const char *claim, *line, *operands;
		bool terminal;
	} rows[] = {
		{ "options before the session", "exec -t s ls", "['s','ls']", true },
		{ "options after the session", "exec s -t ls", "['s','ls']", true },
		{ "options after the program", "exec s ls -t --help", "['s','ls','-t','--help']",
		  0 },
		{ "-- ends the options", "exec s -- -t", "['s','-t']", false },
		{ "a second -- is the program's", "exec s -- ls -- x", "['s','ls','--','x']",
		  false },
		{ "so is a late one", "exec s ls -- x", "['s','ls','--','x']", false },
		{ "-- before the session", "exec -- s -- ls", "['s','ls']", false },
		{ "flags cluster", "exec -it s sh", "['s','sh']", true },
		{ "an empty argument is kept", "exec s echo  x", "['s','echo','','x']", false },
		{ "run has no session", "run --image i ls -t", "['ls','-t']", false },
		{ "others mix freely", "destroy a --json b", "['a','b']", false },
		{ "- is an operand", "image import - --name n", "['-']", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_INVOCATION struct invocation call;
		AUTO_JSON json_t *exec = json_object();
		struct error err;

		assert_claim(rows[i].claim, parse(&call, rows[i].line, &err) == 0);
		assert_claim(rows[i].claim, call.terminal == rows[i].terminal && !call.help);
		assert_int_equal(arguments_store(exec, call.operands, &err), 0);
		assert_json(rows[i].claim, json_object_get(exec, "argv"), rows[i].operands);
	}
}

static void turns_flags_into_the_document(void **state)
{
	static const char *const rows[][2] = {
		{ "--name=n --rootfs ephemeral", "{'name':'n','rootfs':'ephemeral'}" },
		{ "--label a=b=c --label d=", "{'labels':{'a':'b=c','d':''}}" },
		{ "--allow a,b, --allow c --deny d",
		  "{'network':{'allow':['a','b','c'],'deny':['d']}}" },
		{ "--allow=", "{'network':{'allow':[]}}" },
		{ "--memory 64m --cpus .5 --pids 9",
		  "{'limits':{'memory':'64m','cpus':0.5,'pids':9}}" },
		{ "--volume w:/a --volume v:/b:ro --ttl 1h",
		  "{'volumes':[{'name':'w','target':'/a','mode':'rw'},"
		  "{'name':'v','target':'/b','mode':'ro'}],'ttl':'1h'}" },
		{ "--mount /a:/b", "{'mounts':[{'source':'/a','target':'/b','mode':'ro'}]}" },
		{ "--mount /a:1:/b:cow",
		  "{'mounts':[{'source':'/a:1','target':'/b','mode':'cow'}]}" },
		{ "--mount ./usr/..:/b", "{'mounts':[{'source':'/','target':'/b','mode':'ro'}]}" },
	};
	AUTO_CLOSE int here = open(".", O_PATH | O_CLOEXEC);

	assert_int_equal(chdir("/"), 0);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_INVOCATION struct invocation call;
		struct error err;
		char line[200];

		snprintf(line, sizeof(line), "create --image i %s", rows[i][0]);
		assert_claim(line, parse(&call, line, &err) == 0);
		assert_json(line, call.session, rows[i][1]);
	}
	assert_int_equal(fchdir(here), 0);
}

static void turns_build_flags_into_its_body(void **state)
{
	static const char line[] = "image build --image i --package pip=a>=2,<3 --package pip=b "
				   "--prepare p --setup s --allow h --memory 2G";
	AUTO_INVOCATION struct invocation call;
	struct error err;

	assert_int_equal(parse(&call, line, &err), 0);
	assert_json(
		line, call.body,
		"{'packages':{'pip':['a>=2,<3','b']},"
		"'build':{'prepare':['p'],'allow':['h'],'limits':{'memory':'2G'}},'setup':['s']}");
}

static void copies_only_named_variables(void **state)
{
	AUTO_INVOCATION struct invocation call;
	struct error err;

	setenv("COPIED", "mine", 1);
	unsetenv("ABSENT");
	assert_int_equal(parse(&call, "exec -e COPIED -eA=b=c -e ABSENT -e E= s x", &err), 0);
	assert_json("-e", call.env, "{'COPIED':'mine','A':'b=c','E':''}");
	assert_json("-e", call.warnings, "['ABSENT is not set here, so it is not passed on']");
}

static void takes_root_anywhere(void **state)
{
	static const char *const lines[] = { "--root /r image ls", "image --root /r ls",
					     "image ls --root=/r" };

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		AUTO_INVOCATION struct invocation call;
		struct error err;

		assert_claim(lines[i], parse(&call, lines[i], &err) == 0);
		assert_same(lines[i], call.command->name, "image ls");
		assert_same(lines[i], call.root, "/r");
	}
}

static void explains_wrong_usage(void **state)
{
	static const char *const rows[][2] = {
		{ "crate", "did you mean \"create\"?" },
		{ "ps", "did you mean \"ls\"?" },
		{ "imgae ls", "did you mean \"image\"?" },
		{ "image imprt x", "did you mean \"image import\"?" },
		{ "create --alow x", "did you mean --allow?" },
		{ "create --mem 1G", "did you mean --memory?" },
		{ "create -image x", "did you mean --image?" },
		{ "create -Z", "unknown option -Z" },
		{ "--json ls", "--json goes after the command's name" },
		{ "exec --allow x s ls", "give it to create or run" },
		{ "create", "create needs --image" },
		{ "run ls --image i", "options go before the command" },
		{ "create --image", "--image needs a value" },
		{ "create --name --image i", "--name needs a value" },
		{ "create --image i extra", "does not expect \"extra\"" },
		{ "ls --json=yes", "takes no value" },
		{ "create --memory lots", "--memory: " },
		{ "create --cpus nan", "not a number" },
		{ "create --pids 1.5", "not a whole number" },
		{ "create --pids 99999999999999999999", "not a whole number" },
		{ "create --label team", "expected K=V" },
		{ "create --name \377", "\"\\xff\" is not UTF-8" },
		{ "create --deny=", "the value is empty" },
		{ "create --mount /a", "expected SRC:DST" },
		{ "create --mount /a:b", "DST is an absolute path" },
		{ "create --mount :/b", "expected SRC:DST" },
		{ "create -e =x", "has no name" },
		{ "exec s", "exec needs SESSION" },
		{ "exec  ls", "an empty argument" },
		{ "exec -in s ls", "contradict" },
		{ "exec --json s ls", "--json needs -d" },
		{ "destroy", "destroy needs" },
		{ "destroy --all s", "not both" },
		{ "destroy --label=", "expected K=V" },
		{ "--root= ls", "the value is empty" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_INVOCATION struct invocation call;
		struct error err;

		assert_claim(rows[i][0], parse(&call, rows[i][0], &err) < 0 && err.errnum == 0);
		assert_error(rows[i][0], &err, rows[i][1]);
	}
}

static void gives_no_command_two_options_of_one_spelling(void **state)
{
	for (const struct command *command = NULL; (command = commands_next(command));)
		for (const struct option_spec *a = options; a->name; a++)
			for (const struct option_spec *b = a + 1; b->name; b++)
				if (option_applies(a, command) && option_applies(b, command))
					assert_claim(a->name, strcmp(a->name, b->name) != 0 &&
								      (!a->letter ||
								       a->letter != b->letter));
}

static void encodes_all_arguments_if_one_is_not_text(void **state)
{
	char words[][8] = { "", "f", "fo", "foo", "\377\376\375\374" };
	char *argv[] = { words[0], words[1], words[2], words[3], words[4], NULL };
	AUTO_JSON json_t *exec = json_object();
	struct error err;

	assert_int_equal(arguments_store(exec, argv, &err), 0);
	assert_json("base64", exec, "{'argv_base64':['','Zg==','Zm8=','Zm9v','//79/A==']}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(leaves_a_program_its_own_words),
		cmocka_unit_test(turns_flags_into_the_document),
		cmocka_unit_test(turns_build_flags_into_its_body),
		cmocka_unit_test(copies_only_named_variables),
		cmocka_unit_test(takes_root_anywhere),
		cmocka_unit_test(explains_wrong_usage),
		cmocka_unit_test(gives_no_command_two_options_of_one_spelling),
		cmocka_unit_test(encodes_all_arguments_if_one_is_not_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
