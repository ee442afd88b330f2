#include "cli/question.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/random.h>
#include <termios.h>

#include "cli/terminal.h"
#include "runtime/base/text.h"

#define MOST_TRIES 3
#define KEY_INTERRUPT 0x03
#define KEY_END_OF_FILE 0x04
#define KEY_DELETE 0x7f

/*
 * Undoes what the session may have set up to hide a part of the question: an unfinished sequence,
 * another character set, colours, margins, no wrapping, and text drawn where ours will go.
 */
#define PLAIN_AGAIN "\030\033\\\017\033(B\033[0m\033[?69l\033[?7h\r\n\033[J"

static void PRINTF(2, 3) say(const struct question *self, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vdprintf(self->fd, format, args);
	va_end(args);
}

static int offer_choices(struct question *self)
{
	unsigned random;

	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return -1;
	self->code = 100 + random % 900;
	self->length = 0;
	say(self, "  y%u allows it once, a%u for the session, n denies; then Enter: ", self->code,
	    self->code);
	return 0;
}

int question_open(struct question *self, const char *session, const json_t *request,
		  struct error *err)
{
	const char *host = json_text(request, "host", "?");
	char clean_host[300], clean_session[80];

	*self = (struct question){ .fd = self->fd, .is_open = true };
	self->made_raw = terminal_make_raw(self->fd);
	if (tcflush(self->fd, TCIFLUSH) < 0)
		return error_sys(err, "cannot use the terminal");
	say(self, "%ssessionctl: session %s asks to connect to %s:%lld\r\n",
	    terminal_is_dumb() ? "\r\n" : PLAIN_AGAIN,
	    text_escape(clean_session, sizeof(clean_session), session, strlen(session)),
	    text_escape(clean_host, sizeof(clean_host), host, strlen(host)),
	    (long long)json_whole(request, "port"));
	return offer_choices(self) < 0 ? error_sys(err, "cannot get a random number") : 0;
}

static bool has_typed(const struct question *self, const char *word)
{
	return self->length == strlen(word) && strncasecmp(self->typed, word, self->length) == 0;
}

static enum answer take_line(struct question *self)
{
	char once[16], session[16];

	snprintf(once, sizeof(once), "y%u", self->code);
	snprintf(session, sizeof(session), "a%u", self->code);
	if (has_typed(self, once))
		return ANSWER_ONCE;
	if (has_typed(self, session))
		return ANSWER_SESSION;
	if (has_typed(self, "n") || has_typed(self, "no") || ++self->tries == MOST_TRIES)
		return ANSWER_DENY;
	say(self,
	    "\r\n  Type the letter and the number, which shows that the answer is yours.\r\n");
	return offer_choices(self) < 0 ? ANSWER_DENY : ANSWER_NONE;
}

static enum answer take_key(struct question *self, unsigned char key)
{
	if (key == KEY_INTERRUPT)
		return ANSWER_INTERRUPT;
	if (key == KEY_END_OF_FILE)
		return ANSWER_DENY;
	if (key == '\r' || key == '\n')
		return take_line(self);
	if ((key == KEY_DELETE || key == '\b') && self->length > 0) {
		self->length--;
		say(self, "\b \b");
	} else if (isgraph(key) && self->length < sizeof(self->typed)) {
		self->typed[self->length++] = key;
		say(self, "%c", key);
	}
	return ANSWER_NONE;
}

enum answer question_read(struct question *self)
{
	enum answer answer = ANSWER_NONE;
	unsigned char keys[256];

	/* It must not wait: another reader of the terminal, such as a pager, may have had the keys.
	 */
	fcntl(self->fd, F_SETFL, O_NONBLOCK);
	ssize_t n = read(self->fd, keys, sizeof(keys));
	int cause = n < 0 ? errno : 0;
	fcntl(self->fd, F_SETFL, 0);

	if (n <= 0)
		return cause == EAGAIN || cause == EINTR ? ANSWER_NONE : ANSWER_HANG_UP;
	for (ssize_t i = 0; i < n && answer == ANSWER_NONE; i++)
		answer = take_key(self, keys[i]);
	return answer;
}

void question_close(struct question *self, const char *outcome)
{
	char clean[600];

	if (!self->is_open)
		return;
	say(self, "\r\nsessionctl: %s\r\n",
	    text_escape(clean, sizeof(clean), outcome, strlen(outcome)));
	if (self->made_raw)
		terminal_restore();
	self->is_open = false;
}
