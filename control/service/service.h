/* The control core's loop: from start-up, through signals and reloads, to a clean stop. */
#pragma once

#include "control/config/config.h"

struct service_options {
	bool json;
	bool verbose;
	const struct koo_builtin_group *test_builtins; /* see struct edition_plan */

	/* For a load: the first group's script runs this often, and then the service stops. */
	uint32_t calls;
	double rate;
};

/* Gives the exit status. */
int service_run(const struct config *config, const struct service_options *options);
