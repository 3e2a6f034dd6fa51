/* One thing that has been found out about the host, and what mends it. */
#pragma once

#include <pwd.h>

#include "control/config/config.h"

enum finding_level {
	FINDING_GOOD,
	FINDING_WARNING, /* the site runs, but less well than it could */
	FINDING_FAULT, /* it cannot run */
};

/* What the set-up script may do with the command. */
enum finding_remedy {
	REMEDY_MANUAL, /* nothing: there is none, or only the operator can judge it */
	REMEDY_NOW, /* it works at once, and lasts until the next boot */
	REMEDY_BOOT, /* it changes the kernel's command line */
	REMEDY_UNSAFE, /* it lets a device write to any memory */
	REMEDY_REFUSED, /* the site would cut the host off, so nothing at all is to be done */
};

struct sentence {
	char text[1024];
};

struct sentence sentence(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct finding {
	const char *check; /* one word, which scripts may rely on */
	enum finding_level level;
	struct sentence text;
	enum finding_remedy remedy;
	struct sentence command; /* for root's shell, or "" */
	struct sentence subject; /* where one check has several findings */
	struct config_place place; /* of the setting that it is about, if any */
};

struct examination {
	const struct config *config; /* or NULL to look at the host alone */
	size_t memory_bytes; /* of DPDK's */
	bool starting; /* so what another Ringway holds is not to be had */
	void (*found)(void *context, const struct finding *finding);
	void *context;
	const struct passwd *user; /* who is to open the NICs, or NULL for the caller */
};

/* The arguments initialise a finding. */
#define FOUND(examination, ...) \
	(examination)->found((examination)->context, &(struct finding){.check = __VA_ARGS__})

/* For `found`, with a FILE as the context: a fault is an error, and what is good is left out. */
void finding_print(void *errors, const struct finding *finding);

/* The command that adds `parameters` to the kernel's command line, in a file of their own. */
struct sentence finding_boot_command(const char *name, const char *parameters);
