/*
 * race-name ALLOWED FORBIDDEN: creates a file again and again, while a thread switches its name
 * between the two, which have one length. Succeeds if it made the first, and never the second.
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define ATTEMPTS 500

static volatile char name[NAME_MAX + 1];

static void *switch_names(void *context)
{
	char **names = context;

	for (bool second = false;; second = !second)
		for (size_t i = 0; names[0][i]; i++)
			name[i] = names[second][i];
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int made = 0;

	if (argc != 3 || strlen(argv[1]) != strlen(argv[2]) || strlen(argv[1]) > NAME_MAX ||
	    pthread_create(&thread, NULL, switch_names, argv + 1) != 0)
		return 2;
	for (int i = 0; i < ATTEMPTS || !made; i++) {
		close(open((const char *)name, O_WRONLY | O_CREAT, 0600));
		made += unlink(argv[1]) == 0;
		if (access(argv[2], F_OK) == 0)
			return 1;
	}
	return 0;
}
