/*
 * The control core's side of a generation: it compiles the scripts and owns the prompts. One thread
 * at a time may use an edition.
 */
#pragma once

#include "control/config/config.h"
#include "control/scripts/catalogue.h"
#include "control/scripts/reach.h"
#include "dataplane/channel/prompt_order.h"

#define EDITION_CAUSE_BYTES 512
#define EDITION_NO_MEMORY "cannot be loaded: out of memory"

struct edition {
	struct generation *generation;
	struct reach *reaches; /* by group */
	struct catalogue catalogue;
	size_t cache_bytes; /* the limit */
	uint32_t phrases_in_making;
	bool keeps_all; /* in spite of that, for a test that will look back at what was played */
	const struct config *config; /* that it borrows from */
	struct config *owned; /* the same, if its owner has handed it over */
	struct edition *older; /* for its owner to use */
};

struct edition_plan {
	const struct config *config; /* which must outlive the edition */
	unsigned int lcores;
	const struct koo_builtin_group *builtins;
	bool coverage;
	const struct edition *former; /* the one that it is to follow, or NULL */
	const struct koo_builtin_group *test_builtins; /* or NULL: for an error to tell of */
};

/* Those of a site that takes real calls. */
extern const struct koo_builtin_group edition_builtins[];

/* The files of scripts/koodoo/library/, which the build puts into the program. */
extern const struct koo_library_file edition_library[];

/* Prints every error of every script, and then gives NULL. So it does for a faulty config. */
struct edition *edition_load(const struct edition_plan *plan, FILE *errors);

/* By an lcore, or for a page or a phrase that is being made. */
bool edition_in_use(const struct edition *edition);

/* Once it is not, or the engine has stopped. */
void edition_free(struct edition *edition);

/* The error of a prompt that cannot be loaded. */
void edition_explain(const char *name, const char *cause, char *error, size_t error_size);
