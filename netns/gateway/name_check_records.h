/* Cuts one direction of a TLS connection into record headers and payloads, holding no payload. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TLS_HEADER_SIZE 5
#define TLS_MAJOR_VERSION 3
#define TLS_CLIENT_HELLO 1
#define TLS_SERVER_HELLO 2

/* A handshake message's type and length, then a hello's version and random. */
#define TLS_MESSAGE_HEADER_SIZE 4
#define TLS_RANDOM_SIZE 32
#define TLS_HELLO_START_SIZE (TLS_MESSAGE_HEADER_SIZE + 2 + TLS_RANDOM_SIZE)

enum tls_record_type {
	TLS_CHANGE_CIPHER = 20,
	TLS_ALERT,
	TLS_HANDSHAKE,
	TLS_DATA
};

/* Zeroed, it is at the start of a record. */
struct tls_records {
	uint8_t header[TLS_HEADER_SIZE];
	size_t header_length;
	size_t left; /* of the payload */

	/* The handshake records' payloads, joined: how long they are, and how they start. */
	uint64_t handshake_length;
	uint8_t handshake[TLS_HELLO_START_SIZE];
};

/* Takes bytes up to the end of the current header or payload, and returns how many. */
size_t tls_records_take(struct tls_records *records, const char *data, size_t length);

/* Whether the current header is whole. The next two need that. */
bool tls_records_has_header(const struct tls_records *records);
bool tls_records_is_valid(const struct tls_records *records);
enum tls_record_type tls_records_type(const struct tls_records *records);
