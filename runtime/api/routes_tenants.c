#include "runtime/api/routes.h"

const struct route routes_tenants[] = {
	{ 0 },
};
