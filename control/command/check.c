/* `ringway check`. */
#include <limits.h>
#include <stdlib.h>

#include "control/command/host.h"
#include "control/command/site.h"
#include "control/doctor/doctor.h"

static bool check_file(const char *path)
{
	struct config config;
	bool good = config_load(&config, path, &(struct config_options){0}, stderr) == 0;

	if (good)
		doctor_warn_of_site(&config, stderr);

	good &= command_try_site(&config,
				 &(struct examination){.found = finding_print, .context = stderr});
	config_free(&config);
	return good;
}

static int check(char *const *operands, unsigned int count)
{
	bool good = true;

	if (!command_choose_host())
		return EXIT_USAGE;

	for (unsigned int i = 0; i < count; i++)
		good &= check_file(operands[i]);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command check_command = {
	"check", "FILE...", "Find the errors in scripts, their prompts and site files",
	1,       UINT_MAX,  (const struct command_option *const[]){command_host_options, NULL},
	check,
};
