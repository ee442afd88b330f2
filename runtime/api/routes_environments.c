#include "runtime/api/routes.h"

const struct route routes_environments[] = {
	{ 0 },
};
