#include "runtime/api/front/console_files.h"

#include <stdio.h>

#include "runtime/api/http_status.h"
#include "runtime/base/text.h"

#define NODES "/nodes/"
#define SCRIPT "text/javascript; charset=utf-8"

/* A reply is put in the output window whole, so a file may have up to 30 KiB. */
#define FILES(X)                                                                                   \
	X(page, "", "index.html", "text/html; charset=utf-8")                                      \
	X(style, "console.css", "console.css", "text/css; charset=utf-8")                          \
	X(icon, "icon.svg", "icon.svg", "image/svg+xml")                                           \
	X(start, "main.js", "main.js", SCRIPT)                                                     \
	X(api, "api.js", "api.js", SCRIPT)                                                         \
	X(dom, "dom.js", "dom.js", SCRIPT)                                                         \
	X(format, "format.js", "format.js", SCRIPT)                                                \
	X(approvals, "approvals.js", "approvals.js", SCRIPT)                                       \
	X(list, "session_list.js", "session_list.js", SCRIPT)                                      \
	X(view, "session_view.js", "session_view.js", SCRIPT)                                      \
	X(log, "event_log.js", "event_log.js", SCRIPT)

#define EMBED(symbol, path, file, type)                                                            \
	extern const char console_##symbol[];                                                      \
	__asm__(".pushsection .rodata\n"                                                           \
		"console_" #symbol ": .incbin \"runtime/api/console/" file "\"\n"                  \
		".byte 0\n.popsection");
#define ROW(symbol, path, file, type) { "/console/" path, type, console_##symbol },

FILES(EMBED)

static const struct file {
	const char *path, *type, *text;
} files[] = { FILES(ROW) };

/* Trusted types make every way of turning a string into markup or script throw. */
#define PROTECTIONS                                                                                \
	"Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "       \
	"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                \
	"frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"     \
	"X-Frame-Options: DENY\r\nReferrer-Policy: no-referrer\r\n"                                \
	"Cross-Origin-Opener-Policy: same-origin\r\nCross-Origin-Resource-Policy: same-origin\r\n"

static const struct file *find(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (strcmp(files[i].path, path) == 0)
			return &files[i];
	return NULL;
}

/* Without the /nodes/NAME by which a proxy has chosen this node. */
static const char *path_of(const struct http_head *head)
{
	const char *path = json_string_value(head->target);

	return text_starts_with(path, NODES) ? strchrnul(path + strlen(NODES), '/') : path;
}

bool console_files_match(const struct http_head *head)
{
	const char *path = path_of(head);

	return (strcmp(head->method, "GET") == 0 || strcmp(head->method, "HEAD") == 0) &&
	       (find(path) || strcmp(path, "/console") == 0);
}

void console_files_reply(const struct http_head *head, bool closes, struct window *output)
{
	static const struct file signpost = { .type = "text/plain", .text = "" };
	const struct file *file = find(path_of(head)) ?: &signpost;
	size_t room = window_make_room(output);

	/* The redirect is relative, so that it holds behind a proxy that adds a prefix. */
	int length = snprintf(
		window_tail(output), room,
		"HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n" HTTP_COMMON_HEADERS
			PROTECTIONS "%s\r\n%s",
		file == &signpost ? "302 Found\r\nLocation: console/" : "200 OK", file->type,
		strlen(file->text), closes ? "Connection: close\r\n" : "",
		strcmp(head->method, "HEAD") == 0 ? "" : file->text);

	if ((size_t)length < room)
		output->end += length;
}
