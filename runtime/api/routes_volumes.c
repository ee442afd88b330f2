#include "runtime/api/routes.h"

const struct route routes_volumes[] = {
	{ 0 },
};
