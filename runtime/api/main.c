/* sessiond: the manager, and its HTTP API. */
#include <fcntl.h>
#include <getopt.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/api/daemon.h"
#include "runtime/api/launch_record.h"
#include "runtime/api/routes.h"
#include "runtime/api/service.h"
#include "runtime/base/default_root.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/manager/doctor.h"
#include "runtime/manager/rootless.h"

#define STATUS_USAGE 2
#define DEFAULT_CONFIG "config.yaml"

static const char usage[] =
	"Usage: sessiond [OPTIONS]\n"
	"Runs the manager of sessions. sessionctl starts one by itself when none answers.\n"
	"\n"
	"  --root DIR            the state directory (default SESSIONCTL_ROOT, or else\n"
	"                        /var/lib/sessiond for root, ~/.local/state/sessiond for others)\n"
	"  --config FILE         the operator's settings, in YAML or JSON; options override them\n"
	"                        (default DIR/" DEFAULT_CONFIG ", if it exists)\n"
	"  --listen ADDR:PORT    serve TCP too, to holders of tokens; IPv6 is [ADDR]:PORT\n"
	"  --cgroup-parent PATH  make cgroups beneath this one, not beneath the manager's own\n"
	"                        (or SESSIOND_CGROUP_PARENT)\n"
	"  --as-before           take the three options above from the last manager of DIR\n"
	"  --daemon              go into the background, logging to DIR/" STATE_LOG "\n"
	"  --replace             stop a manager that is running in DIR, and take up its sessions\n"
	"  --doctor              print what this host lacks, as JSON, and exit\n"
	"  --routes              print each route's method, path and least authority, and exit\n"
	"  --version             show the version\n"
	"  -h, --help            show this help\n"
	"\n"
	"SIGTERM stops the manager and leaves its sessions running, for the next one to take up.\n"
	"`sessionctl shutdown` destroys them. SIGHUP reads the TLS certificate and key again.\n"
	"\n"
	"Examples:\n"
	"  sessiond --root /srv/sessiond\n"
	"  sessiond --listen [::]:443 --config /etc/sessiond.yaml\n";

struct options {
	const char *root;
	char default_root[PATH_MAX];
	struct launch_options launch;
	int as_before, daemon, replace, doctor, routes, version, help;
	bool names_settings;       /* which a manager that is already running would not have */
	json_t *recalled, *record; /* of the last manager's options, and of ours */
	struct config config;
};

static int read_options(int argc, char **argv, struct options *options, struct error *err)
{
	const struct option table[] = {
		{ "root", required_argument, NULL, 'r' },
		{ "cgroup-parent", required_argument, NULL, 'c' },
		{ "config", required_argument, NULL, 'f' },
		{ "listen", required_argument, NULL, 'l' },
		{ "routes", no_argument, &options->routes, 1 },
		{ "as-before", no_argument, &options->as_before, 1 },
		{ "daemon", no_argument, &options->daemon, 1 },
		{ "replace", no_argument, &options->replace, 1 },
		{ "doctor", no_argument, &options->doctor, 1 },
		{ "version", no_argument, &options->version, 1 },
		{ "help", no_argument, &options->help, 1 },
		{ 0 },
	};

	for (int found; (found = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
		if (found == 'r')
			options->root = optarg;
		else if (found == 'c')
			options->launch.cgroup_parent = optarg;
		else if (found == 'l')
			options->launch.listen = optarg;
		else if (found == 'f')
			options->launch.config_file = optarg;
		else if (found == 'h')
			options->help = 1;
		else if (found)
			return error_set(err, ERROR_INVALID,
					 found == ':' ? "%s needs a value" : "unknown option %s",
					 argv[optind - 1]);
	}
	if (optind < argc)
		return error_set(err, ERROR_INVALID, "unexpected argument \"%s\"", argv[optind]);
	return 0;
}

/* The manager outlives whoever started it, and keeps nothing of theirs. */
static void start_clean(void)
{
	struct rlimit files;

	for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;)
		fd = open("/dev/null", O_RDWR);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	process_reset_signals();
	umask(077);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

/* `*report_fd` is open in a daemon that has yet to report. */
static int serve(const struct options *options, int *report_fd, struct error *err)
{
	struct state_directory state;
	struct service service;

	if (state_directory_open(&state, options->root, err) < 0)
		return -1;

	int in_charge = daemon_take_charge(&state, options->replace, err);
	if (in_charge == 0 && (!options->daemon || options->names_settings)) {
		error_set(err, ERROR_CONFLICT, "a manager is already running in %s", state.path);
		return error_remedy(err, "stop it first, add --replace, or use another --root");
	}
	if (in_charge <= 0)
		return in_charge;
	if (options->daemon && daemon_redirect(&state, err) < 0)
		return -1;
	if (rootless_enter(&state, err) < 0)
		return -1;
	if (chdir("/") < 0)
		return error_sys(err, "cannot change to /");

	int outcome = service_open(&service, &state, &options->config, err);
	if (outcome == 0)
		outcome = launch_record_store(&state, options->record, err);
	/* Not fatal: the variable may be meant for a program that started us. */
	if (outcome == 0 && !options->daemon && daemon_announce(err) < 0)
		fprintf(stderr, "sessiond: %s\n", err->message);
	if (outcome == 0 && options->daemon)
		daemon_report(report_fd, NULL);
	if (outcome == 0)
		service_run(&service);
	service_close(&service);
	return outcome;
}

static int serve_in_background(const struct options *options, struct error *err)
{
	int report_fd = -1;
	int is_daemon = daemon_fork(&report_fd, err);

	if (is_daemon <= 0)
		return is_daemon;

	int outcome = serve(options, &report_fd, err);
	if (report_fd >= 0)
		daemon_report(&report_fd, outcome < 0 ? err : NULL);
	exit(outcome < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int print_examination(const struct options *options, struct error *err)
{
	AUTO_JSON json_t *report = doctor_examine_idle(options->root, &options->config);

	if (json_dumpf(report, stdout, JSON_INDENT(2)) < 0 || puts("") < 0 || fflush(stdout) < 0)
		return error_sys(err, "cannot print the report");
	return 0;
}

static int print_routes(struct error *err)
{
	static const char *const authorities[] = {
		[AUTHORITY_OPERATOR] = "operator",
		[AUTHORITY_TENANT] = "tenant",
		[AUTHORITY_SESSION] = "session",
		[AUTHORITY_USE] = "use",
	};
	size_t table = 0;

	for (const struct route *route = NULL; (route = routes_next(route, &table));)
		printf("%s %s %s\n", route->method, route->path, authorities[route->needs]);
	return fflush(stdout) < 0 ? error_sys(err, "cannot print the routes") : 0;
}

static int load_config_file(struct options *options, struct error *err)
{
	char path[PATH_MAX];

	if (options->launch.config_file)
		return config_load(&options->config, options->launch.config_file, err);
	if (snprintf(path, sizeof(path), "%s/" DEFAULT_CONFIG, options->root) >=
		    (int)sizeof(path) ||
	    file_is_absent(path))
		return 0;
	return config_load(&options->config, path, err);
}

static int settle_options(struct options *options, struct error *err)
{
	struct launch_options *launch = &options->launch;

	options->names_settings = launch->config_file || launch->listen || launch->cgroup_parent;
	if (options->as_before &&
	    !(options->recalled = launch_record_recall(options->root, launch, err)))
		return -1;
	options->record = launch_record_make(launch, err);
	return options->record ? 0 : -1;
}

/* An option beats the environment, which beats the file. */
static int configure(struct options *options, struct error *err)
{
	const char *cgroup_parent = getenv("SESSIOND_CGROUP_PARENT");
	const char *node = getenv("SESSIOND_NODE");
	struct config *config = &options->config;

	config_set_defaults(config);
	if (!options->root && default_root_find(options->default_root, err) < 0)
		return -1;
	if (!options->root)
		options->root = options->default_root;
	if (settle_options(options, err) < 0)
		return -1;
	if (load_config_file(options, err) < 0)
		return json_text(options->recalled, "config", NULL)
			       ? error_prefix(err, "the last manager's --config")
			       : -1;
	if (node && *node && config_set_node_name(config, node, err) < 0)
		return error_prefix(err, "SESSIOND_NODE");
	if (cgroup_parent && *cgroup_parent)
		config->cgroup_parent = cgroup_parent;
	if (options->launch.cgroup_parent)
		config->cgroup_parent = options->launch.cgroup_parent;
	if (options->launch.listen)
		config->listen = options->launch.listen;
	return 0;
}

static int run(struct options *options, struct error *err)
{
	if (options->help || options->version) {
		fputs(options->help ? usage : "sessiond " VERSION "\n", stdout);
		return 0;
	}
	if (options->routes)
		return print_routes(err);

	/* First, since the file may be a descriptor of the caller's, as in <(...). */
	if (configure(options, err) < 0)
		return -1;
	start_clean();
	if (options->doctor)
		return print_examination(options, err);
	return options->daemon ? serve_in_background(options, err) : serve(options, NULL, err);
}

static int complain(const struct error *err, int status)
{
	fprintf(stderr, "sessiond: %s\n", err->message);
	if (*err->remedy)
		fprintf(stderr, "sessiond: %s\n", err->remedy);
	return status;
}

int main(int argc, char **argv)
{
	struct options options = { 0 };
	struct error err;

	if (read_options(argc, argv, &options, &err) < 0) {
		error_remedy(&err, "see `sessiond --help`");
		return complain(&err, STATUS_USAGE);
	}

	int outcome = run(&options, &err);
	config_release(&options.config);
	json_decref(options.recalled);
	json_decref(options.record);
	return outcome < 0 ? complain(&err, EXIT_FAILURE) : EXIT_SUCCESS;
}
