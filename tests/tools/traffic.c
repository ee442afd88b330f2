/*
 * Both ends of the benchmarks' HTTP, cheap enough that the path between them is what is measured.
 *
 *   traffic serve ADDRESS              answers GET /N with N bytes, from the background
 *   traffic fetch ADDRESS NAME COUNT   fetches a byte on that many connections; prints their rate
 */
#include <arpa/inet.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define SERVERS 8
#define PIECE (1L << 20)

static struct sockaddr_in web_address(const char *text)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(80) };

	if (inet_pton(AF_INET, text, &address.sin_addr) != 1)
		errx(2, "%s is no address", text);
	return address;
}

static void answer(int fd, int body_fd)
{
	char text[4096] = "";

	if (read(fd, text, sizeof(text) - 1) <= 0)
		return;

	long left = strtol(text + strlen("GET /"), NULL, 10);
	int length = sprintf(
		text, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %ld\r\n\r\n", left);
	ssize_t sent = send(fd, text, length, MSG_MORE);

	for (; sent > 0 && left > 0; left -= sent)
		sent = sendfile(fd, body_fd, &(off_t){ 0 }, MIN(left, PIECE));
}

static int serve(struct sockaddr_in address)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0), body_fd = memfd_create("body", 0);

	signal(SIGPIPE, SIG_IGN);
	if (listener < 0 || bind(listener, (void *)&address, sizeof(address)) < 0 ||
	    listen(listener, SOMAXCONN) < 0 || dprintf(body_fd, "%*s", (int)PIECE, "") < 0)
		err(1, "cannot serve");
	for (int i = 0; i < SERVERS; i++) {
		if (fork() != 0)
			continue;
		for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
			answer(fd, body_fd);
		err(1, "cannot accept");
	}
	return 0;
}

static void fetch_once(const struct sockaddr_in *address, const char *name)
{
	char text[512] = "";
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, (const void *)address, sizeof(*address)) < 0 ||
	    dprintf(fd, "GET /1 HTTP/1.1\r\nHost: %s\r\n\r\n", name) < 0 ||
	    recv(fd, text, sizeof(text) - 1, MSG_WAITALL) < 0)
		err(1, "cannot fetch");
	if (!strstr(text, "200 OK"))
		errx(1, "the reply was: %s", text);
	close(fd);
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static int fetch(struct sockaddr_in address, const char *name, long count)
{
	double start = seconds();

	for (long i = 0; i < count; i++)
		fetch_once(&address, name);
	printf("%f\n", count / (seconds() - start));
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "serve") == 0)
		return serve(web_address(argv[2]));
	if (argc == 5 && strcmp(argv[1], "fetch") == 0)
		return fetch(web_address(argv[2]), argv[3], strtol(argv[4], NULL, 10));
	errx(2, "usage: traffic serve ADDRESS | fetch ADDRESS NAME COUNT");
}
