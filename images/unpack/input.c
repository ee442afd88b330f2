#include "images/unpack/input.h"

static ssize_t read_more(struct input *input, struct error *err)
{
	ssize_t n = TEMP_FAILURE_RETRY(read(input->fd, input->block + input->peeked,
					    sizeof(input->block) - input->peeked));

	if (n < 0)
		return error_sys(err, "cannot read the archive");
	input->peeked += n;
	return n;
}

ssize_t input_peek(struct input *input, size_t length, struct error *err)
{
	ssize_t n = 1;

	while (n > 0 && input->peeked < length)
		n = read_more(input, err);
	return n < 0 ? -1 : (ssize_t)input->peeked;
}

ssize_t input_read(struct input *input, struct error *err)
{
	ssize_t n = input_peek(input, 1, err);

	input->peeked = 0;
	return n;
}

int input_damaged(struct error *err, const char *detail)
{
	error_set(err, ERROR_INVALID, "the archive is cut short or damaged (%s)",
		  detail ? detail : "no detail is known");
	return error_remedy(err, "download or build it again");
}
