#include "cli/docker_helper.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/policy/image_reference.h"

#define MAX_REPLY ((size_t)1 << 20)

/* The words of the helpers' protocol. */
#define DOCKER_HUB_SERVER "https://index.docker.io/v1/"
#define HAS_NONE "credentials not found"
#define TOKEN_USER "<token>"

/* Returns the end of a pipe that holds `text`, which is shorter than any pipe. */
static int pipe_holding(const char *text)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	AUTO_CLOSE int reader = ends[0], writer = ends[1];
	return file_write_all(writer, text, strlen(text)) < 0 ? -1 : take_fd(&reader);
}

/* Returns the pipe of its standard output. It shares our terminal, to ask for a passphrase. */
static int start(const char *program, const char *server, pid_t *pid)
{
	AUTO_CLOSE int input = pipe_holding(server);
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (input < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	AUTO_CLOSE int reader = ends[0], writer = ends[1];
	posix_spawn_file_actions_init(&actions);

	int failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO);
	if (!failure)
		failure = posix_spawnp(pid, program, &actions, NULL,
				       (char *const *)(const char *[]){ program, "get", NULL },
				       environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	return failure ? -1 : take_fd(&reader);
}

static json_t *read_reply(const char *program, const char *text, struct error *err)
{
	AUTO_JSON json_t *reply = json_loads(text, 0, NULL);
	const char *username = json_text(reply, "Username", "");
	const char *secret = json_text(reply, "Secret", NULL);

	if (!secret) {
		error_set(err, ERROR_INVALID, "%s did not answer with a \"Secret\"", program);
		return NULL;
	}
	if (!*secret)
		return json_null();
	if (strcmp(username, TOKEN_USER) == 0)
		return json_built(json_pack("{ss}", "identity_token", secret), err);
	return json_built(json_pack("{ss ss}", "username", username, "password", secret), err);
}

static json_t *ask(const char *program, const char *server, struct error *err)
{
	pid_t pid = 0;
	int output = start(program, server, &pid), status = -1;
	size_t length;

	if (output < 0) {
		error_sys(err, "cannot run the credential helper %s", program);
		return NULL;
	}

	AUTO_FREE char *reply = file_slurp(output, MAX_REPLY, &length);
	close_fd(&output);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (reply && status == 0)
		return read_reply(program, reply, err);
	if (reply && strstr(reply, HAS_NONE))
		return json_null();

	/* A helper prints its complaint there. A line of JSON might hold the secret. */
	const char *said = reply && !strchr(reply, '{') ? reply : "";
	error_set(err, ERROR_INVALID, "the credential helper %s failed%s%.*s", program,
		  *said ? ": " : "", (int)strcspn(said, "\r\n"), said);
	return NULL;
}

json_t *docker_helper_ask(const char *name, const char *registry, struct error *err)
{
	char program[NAME_MAX];
	json_t *credentials = NULL;

	if (strchr(name, '/') || snprintf(program, sizeof(program), "docker-credential-%s", name) >=
					 (int)sizeof(program))
		error_set(err, ERROR_INVALID, "\"%.100s\" is not a credential helper's name", name);
	else
		credentials = ask(program,
				  strcmp(registry, DOCKER_HUB) ? registry : DOCKER_HUB_SERVER, err);
	if (!credentials)
		error_remedy(err, "install or repair it, remove it from \"credsStore\" or "
				  "\"credHelpers\", or set DOCKER_CONFIG to another folder");
	return credentials;
}
