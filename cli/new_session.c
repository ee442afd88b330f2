#include "cli/new_session.h"

#include "cli/image_file.h"

static void *request_with(struct invocation *call, const char *image, session_request *request,
			  struct error *err)
{
	if (json_object_set_new(call->session, "image", json_string(image)) < 0) {
		error_set(err, ERROR_INVALID, "the image name \"%s\" is not UTF-8", image);
		return NULL;
	}
	return request(call, err);
}

static void *request_with_file(struct invocation *call, session_request *request, struct error *err)
{
	CLEANUP(image_file_close) struct image_file file;

	if (image_file_open(&file, call->image, err) < 0)
		return NULL;
	if (file.reference[0]) {
		void *result = request_with(call, file.reference, request, err);

		if (result || err->code != ERROR_IMAGE_NOT_FOUND)
			return result;
	}

	AUTO_JSON json_t *image = image_file_upload_once(&file, &call->client, call->quiet, err);
	return image ? request_with(call, json_text(image, "digest", ""), request, err) : NULL;
}

void *new_session_request(struct invocation *call, session_request *request, struct error *err)
{
	if (json_object_size(call->env) > 0)
		json_object_set(call->session, "env", call->env);
	if (image_file_is_meant(call->image))
		return request_with_file(call, request, err);

	void *result = request_with(call, call->image, request, err);
	if (!result && err->code == ERROR_IMAGE_NOT_FOUND && access(call->image, F_OK) == 0)
		error_remedy(err, "to use the file of that name, write --image ./%s", call->image);
	return result;
}
