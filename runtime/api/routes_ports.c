#include "runtime/api/routes.h"

const struct route routes_ports[] = {
	{ 0 },
};
