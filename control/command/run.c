/* `ringway run` and `ringway load`: the same service, as the called and as the calling side. */
#include <stdlib.h>
#include <sys/param.h>

#include "control/command/command.h"
#include "control/rehearsal/expect.h"
#include "control/service/service.h"

#define DEFAULT_RATE 100
#define CALLS_MAX 1e9
#define RATE_MAX 1e7

/* More calls than this are rarely meant to be up at once. */
#define DEFAULT_CALLER_CHANNELS_MAX 100000

static struct config_options site;
static const char *json;
static const char *verbose;
static const char *calls;
static const char *rate;

static const struct command_option site_options[] = {
	{"channels", "N", "scripts that run at once", &site.channels},
	{"mode", "coroutines|threads", "how channels are scheduled", &site.mode},
	{"lcores", "CPUS", "one CPU for each scheduler, like 1-3", &site.lcores},
	{"control-lcore", "CPU", "the control core's CPU", &site.control_lcore},
	{"idle", "sleep|poll", "what an idle scheduler does", &site.idle},
	{"port", "DEVICE", "a PCI address, or tap:, af_packet:, af_xdp: or memif: and a name",
	 &site.port},
	{"address", "ADDRESS[/BITS]", "our own, on that port", &site.address},
	{"gateway", "ADDRESS", "the router to other subnets", &site.gateway},
	{"sip-port", "N", "SIP's UDP port (5060)", &site.sip_port},
	{"state", "FOLDER", "for databases and call records (ringway-data)", &site.state},
	{"log-format", "text|json", "how the log is written (text)", &site.log_format},
	{"json", NULL, "print the report as one line of JSON", &json},
	{"verbose", NULL, "show DPDK's messages", &verbose},
	{0},
};

static const struct command_option load_options[] = {
	{"calls", "N", "how often the script runs (once on each channel)", &calls},
	{"rate", "R", "runs that begin each second (100)", &rate},
	{0},
};

static struct service_options chosen_options(void)
{
	return (struct service_options){
		.json = json, .verbose = verbose, .test_builtins = expect_builtin_groups};
}

static int run(char *const *operands, unsigned int count __attribute__((unused)))
{
	struct service_options options = chosen_options();
	struct config config;
	int status = EXIT_FAILURE;

	if (config_load(&config, operands[0], &site, stderr) == 0)
		status = service_run(&config, &options);
	config_free(&config);
	return status;
}

static int load(char *const *operands, unsigned int count __attribute__((unused)))
{
	struct service_options options = chosen_options();
	struct config config;
	double runs = 0;
	int status = EXIT_FAILURE;

	options.rate = DEFAULT_RATE;
	if (!command_whole_number("--calls", calls, 1, CALLS_MAX, &runs) ||
	    !command_number("--rate", rate, 0.001, RATE_MAX, &options.rate))
		return EXIT_USAGE;

	site.role = CONFIG_CALLER;
	site.default_channels = MIN(runs, DEFAULT_CALLER_CHANNELS_MAX);
	if (config_load(&config, operands[0], &site, stderr) == 0) {
		options.calls = calls ? (uint32_t)runs : config.groups[0].count;
		status = service_run(&config, &options);
	}
	config_free(&config);
	return status;
}

const struct command run_command = {
	"run",
	"FLOW.koo|SITE.yaml",
	"Answer calls",
	1,
	1,
	(const struct command_option *const[]){site_options, NULL},
	run,
};

const struct command load_command = {
	"load",
	"CALLER.koo|SITE.yaml",
	"Make calls, and report how they went",
	1,
	1,
	(const struct command_option *const[]){load_options, site_options, NULL},
	load,
};
