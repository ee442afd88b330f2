#include "netns/fabric.h"

#include <fcntl.h>

#include "netns/listeners.h"
#include "netns/ruleset.h"
#include "netns/veth.h"
#include "runtime/base/file.h"
#include "runtime/confine/network_visit.h"

#define OWN_NAMESPACE "/proc/thread-self/ns/net"

static const struct {
	const char *path;
	const char *value;
} settings[] = {
	/* These keep sessions apart even with no table. A new namespace may inherit forwarding. */
	{ "/proc/sys/net/ipv4/ip_forward", "0" },
	{ "/proc/sys/net/ipv4/conf/default/forwarding", "0" },
	{ "/proc/sys/net/ipv4/conf/default/route_localnet", "0" },
	{ "/proc/sys/net/ipv4/conf/all/route_localnet", "0" },
	{ "/proc/sys/net/ipv4/conf/default/rp_filter", "1" },
	{ "/proc/sys/net/ipv4/conf/all/rp_filter", "1" },

	/* Otherwise most refusals of UDP would become time-outs. */
	{ "/proc/sys/net/ipv4/icmp_ratemask", "0" },
};

static int explain_refusal(struct error *err)
{
	error_sys(err, "cannot make a network namespace");
	return error_remedy(err, err->errnum == ENOSPC ? "raise the sysctl user.max_net_namespaces"
						       : "run the manager with CAP_SYS_ADMIN and "
							 "CAP_NET_ADMIN, or as an ordinary user");
}

static int furnish(struct fabric *fabric, struct subnet synthetic, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		if (file_write_at(AT_FDCWD, settings[i].path, settings[i].value) < 0) {
			error_sys(err, "cannot set %s in the gateway namespace", settings[i].path);
			return error_remedy(err, "mount /proc with /proc/sys writable");
		}
	}
	fabric->namespace_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (fabric->namespace_fd < 0)
		return error_sys(err, "cannot open the gateway namespace");
	fabric->routes = netlink_open(NETLINK_ROUTE);
	if (!fabric->routes)
		return error_sys(err, "cannot open a routing socket");
	fabric->nftables = netlink_open(NETLINK_NETFILTER);
	if (!fabric->nftables) {
		error_sys(err, "cannot open a netfilter socket");
		return error_remedy(err,
				    "load what the kernel lacks: modprobe -a nfnetlink nf_tables");
	}
	if (veth_prepare_gateway(fabric->routes, err) < 0 ||
	    ruleset_install(fabric->nftables, synthetic, err) < 0)
		return -1;
	return listeners_open(fabric->sockets, err);
}

struct furnishing {
	struct fabric *fabric;
	struct subnet synthetic;
	struct error *err;
	int result;
};

static void furnish_inside(void *context)
{
	struct furnishing *job = context;

	job->result = furnish(job->fabric, job->synthetic, job->err);
}

int fabric_open(struct fabric *fabric, struct subnet synthetic, struct error *err)
{
	*fabric = (struct fabric){ .namespace_fd = -1, .last_interface = VETH_FIRST_INDEX - 1 };
	for (size_t i = 0; i < SOCKET_COUNT; i++)
		fabric->sockets[i] = -1;

	struct furnishing job = { fabric, synthetic, err, -1 };
	if (network_visit(NETWORK_VISIT_NEW, furnish_inside, &job) < 0)
		return explain_refusal(err);
	if (job.result < 0)
		fabric_close(fabric);
	return job.result;
}

void fabric_close(struct fabric *fabric)
{
	for (size_t i = 0; i < SOCKET_COUNT; i++)
		close_fd(&fabric->sockets[i]);
	netlink_close(&fabric->nftables);
	netlink_close(&fabric->routes);
	close_fd(&fabric->namespace_fd);
}

static void open_routes(void *routes)
{
	*(struct netlink **)routes = netlink_open(NETLINK_ROUTE);
}

int fabric_connect(struct fabric *fabric, int netns_fd, uint32_t address, struct error *err)
{
	if (fabric->last_interface == INT32_MAX) {
		error_set(err, ERROR_UNAVAILABLE, "every interface index has been used");
		return error_remedy(err, "restart the manager");
	}

	AUTO_NETLINK struct netlink *session = NULL;
	if (network_visit(netns_fd, open_routes, (void *)&session) < 0)
		return error_sys(err, "cannot enter the session's network namespace");
	if (!session)
		return error_sys(err, "cannot open a routing socket in the session");

	struct veth veth = { .gateway = fabric->routes,
			     .session = session,
			     .netns_fd = netns_fd,
			     .index = ++fabric->last_interface,
			     .address = address };
	return veth_create(&veth, err) < 0 ? -1 : (int)veth.index;
}

static void open_namespace(void *fd)
{
	*(int *)fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
}

int fabric_new_namespace(struct error *err)
{
	int fd = -1;

	if (network_visit(NETWORK_VISIT_NEW, open_namespace, &fd) < 0)
		return explain_refusal(err);
	return fd < 0 ? error_sys(err, "cannot open %s", OWN_NAMESPACE) : fd;
}
