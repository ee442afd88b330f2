#include "runtime/api/routes.h"

const struct route routes_files[] = {
	{ 0 },
};
