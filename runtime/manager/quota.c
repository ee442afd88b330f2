#include "runtime/manager/quota.h"

#include <string.h>

#include "runtime/base/units.h"

#define MOST_CPUS 1000000

static bool is_unlimited(json_t *value, void *member)
{
	if (!json_is_string(value) || strcasecmp(json_string_value(value), "unlimited") != 0)
		return false;
	*(uint64_t *)member = UNLIMITED;
	return true;
}

static int read_count(json_t *value, void *member, struct error *err)
{
	return is_unlimited(value, member) ? 0 : field_count(value, member, err);
}

static int read_size(json_t *value, void *member, struct error *err)
{
	return is_unlimited(value, member) ? 0 : field_size(value, member, err);
}

static int read_cpus(json_t *value, void *member, struct error *err)
{
	double cpus = json_number_value(value);

	if (is_unlimited(value, member))
		return 0;
	if (!json_is_number(value) || cpus < 0 || cpus > MOST_CPUS)
		return error_set(err, ERROR_INVALID, "expected a number of CPUs, or \"unlimited\"");
	*(uint64_t *)member = ((uint64_t)(cpus * 2000) + 1) / 2;
	return 0;
}

#define RESOURCE(index, key, reader) [index] = { key, reader, (index) * sizeof(uint64_t) }

static const struct field resources[RESOURCE_COUNT + 1] = {
	RESOURCE(RESOURCE_SESSIONS, "sessions", read_count),
	RESOURCE(RESOURCE_MEMORY, "memory", read_size),
	RESOURCE(RESOURCE_CPUS, "cpus", read_cpus),
	RESOURCE(RESOURCE_PIDS, "pids", read_count),
	RESOURCE(RESOURCE_IMAGE_BYTES, "image_bytes", read_size),
	RESOURCE(RESOURCE_VOLUME_BYTES, "volume_bytes", read_size),
	RESOURCE(RESOURCE_CONNECTIONS, "connections", read_count),
	RESOURCE(RESOURCE_REQUEST_RATE, "request_rate", read_count),
};

struct amounts amounts_unlimited(void)
{
	struct amounts amounts;

	for (int i = 0; i < RESOURCE_COUNT; i++)
		amounts.of[i] = UNLIMITED;
	return amounts;
}

int field_quotas(json_t *value, void *member, struct error *err)
{
	return fields_read(value, resources, member, err);
}

int field_capacity(json_t *value, void *member, struct error *err)
{
	struct field fields[RESOURCES_OF_SESSIONS + 1] = { 0 };

	memcpy(fields, resources, RESOURCES_OF_SESSIONS * sizeof(fields[0]));
	return fields_read(value, fields, member, err);
}

const char *resource_name(enum resource resource)
{
	return resources[resource].key;
}

json_t *amounts_describe(const struct amounts *amounts, enum resource count)
{
	json_t *object = json_object();

	for (enum resource i = 0; i < count; i++) {
		uint64_t amount = amounts->of[i];
		json_t *value;

		if (amount == UNLIMITED)
			value = json_string("unlimited");
		else if (i == RESOURCE_CPUS && amount % 1000)
			value = json_real((double)amount / 1000);
		else
			value = json_integer(i == RESOURCE_CPUS ? amount / 1000 : amount);
		json_object_set_new(object, resources[i].key, value);
	}
	return object;
}

static char *format(char out[UNITS_TEXT_SIZE], enum resource resource, uint64_t amount)
{
	if (resources[resource].read == read_size)
		return units_format_size(out, amount);
	snprintf(out, UNITS_TEXT_SIZE, "%.12g",
		 (double)amount / (resource == RESOURCE_CPUS ? 1000 : 1));
	return out;
}

int amounts_find_excess(const struct amounts *used, const struct amounts *most, char text[128])
{
	char needed[UNITS_TEXT_SIZE], limit[UNITS_TEXT_SIZE];

	for (int i = 0; i < RESOURCE_COUNT; i++) {
		if (used->of[i] <= most->of[i])
			continue;
		snprintf(text, 128, "%s would come to %s, and the most is %s", resources[i].key,
			 format(needed, i, used->of[i]), format(limit, i, most->of[i]));
		return i;
	}
	return -1;
}
