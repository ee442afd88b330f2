#include "cli/new_session.h"

#include "cli/bundle_folder.h"
#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/image_file.h"
#include "cli/libraries.h"

struct creation {
	struct invocation *call;
	session_request *request;
	json_t *holder; /* the document whose "image" counts */
};

int new_session_check(const struct invocation *call, struct error *err)
{
	if (call->bundle && (call->image || call->environment))
		return error_set(err, ERROR_INVALID,
				 "--bundle takes the place of --image and --environment");
	if (call->image || call->environment || call->bundle)
		return image_file_check_platform(call, err);
	error_set(err, ERROR_INVALID, "%s needs --image, --environment or --bundle",
		  call->command->name);
	if (call->command->runs_program)
		error_remedy(err, "options go before the command, whose own words are left alone");
	return -1;
}

static void *request_with(const struct creation *self, const char *image, struct error *err)
{
	if (json_object_set_new(self->holder, "image", json_string(image)) < 0) {
		error_set(err, ERROR_INVALID, "the image name \"%s\" is not UTF-8", image);
		return NULL;
	}
	return self->request(self->call, err);
}

static void *request_with_file(const struct creation *self, const char *path, struct error *err)
{
	const struct invocation *call = self->call;
	CLEANUP(image_file_close) struct image_file file;

	if (image_file_open(&file, call, path, err) < 0)
		return NULL;

	/* A repeat must have the same body, and only the digest is the same every time. */
	if (file.reference[0] && !call->idempotency_key) {
		void *result = request_with(self, file.reference, err);

		if (result || err->code != ERROR_IMAGE_NOT_FOUND)
			return result;
	}

	AUTO_JSON json_t *image = image_file_upload_once(&file, err);
	return image ? request_with(self, json_text(image, "digest", ""), err) : NULL;
}

static void *request_with_flag(const struct creation *self, const char *image, struct error *err)
{
	if (image_file_is_meant(image))
		return request_with_file(self, image, err);

	void *result = request_with(self, image, err);
	if (!result && err->code == ERROR_IMAGE_NOT_FOUND && access(image, F_OK) == 0)
		error_remedy(err, "to use the file of that name, write --image ./%s", image);
	return result;
}

/* The manager merges the flags over the environment, so that there is one set of rules. */
static int add_environment(struct invocation *call, struct error *err)
{
	json_t *environment;

	if (!call->environment)
		return 0;
	if (image_file_is_meant(call->environment))
		environment = call->libraries->read_environment(call->environment, err);
	else if (!(environment = json_string(call->environment)))
		error_set(err, ERROR_INVALID, "\"%s\" is not UTF-8", call->environment);
	return json_object_set_new(call->session, "environment", environment);
}

static void *request_session(struct invocation *call, session_request *request, struct error *err)
{
	json_t *environment = json_object_get(call->session, "environment");
	AUTO_JSON json_t *image = json_incref(json_object_get(environment, "image"));

	if (call->bundle) {
		AUTO_FREE char *root = bundle_folder_apply(call, err);

		return root ? request_with_file(&(struct creation){ call, request, call->session },
						root, err)
			    : NULL;
	}
	if (call->image)
		return request_with_flag(&(struct creation){ call, request, call->session },
					 call->image, err);
	if (json_is_string(image) && json_string_value(image)[0] == '/')
		return request_with_file(&(struct creation){ call, request, environment },
					 json_string_value(image), err);
	return request(call, err);
}

void *new_session_request(struct invocation *call, session_request *request, struct error *err)
{
	if (json_object_size(call->env) > 0)
		json_object_set(call->session, "env", call->env);
	if (add_environment(call, err) < 0 || fixture_label_session(call, err) < 0)
		return NULL;

	call->client.idempotency_key = call->idempotency_key;
	void *result = request_session(call, request, err);
	call->client.idempotency_key = NULL;

	if (!result && err->code == ERROR_NOT_FOUND && call->environment &&
	    !image_file_is_meant(call->environment) && access(call->environment, F_OK) == 0)
		error_remedy(err, "to use the file of that name, write --environment ./%s",
			     call->environment);
	return result;
}
