/* A compiled script. Nothing writes to it while it runs, so all lcores share one. */
#pragma once

#include <stdio.h>

#include "dataplane/koodoo/builtin.h"

struct koo_program;

/* A function that the host calls, if the script has it. */
struct koo_handler {
	const char *name; /* NULL ends a list */
	unsigned int most_parameters;
};

/* `NAME.koo` and `NAME/ANY.koo` make one module, whose files are listed one after another. */
struct koo_library_file {
	const char *path; /* NULL ends a list */
	const char *text;
};

struct koo_host {
	const struct koo_builtin_group *groups; /* besides the plain ones */

	/*
	 * Optional. Sees each string that is known at compile time to reach argument `index` of a
	 * host built-in, alone or in an array, directly or through variables, parameters and
	 * tables. It may see one more than once. A negative result makes `error` a compile error at
	 * that string.
	 */
	int (*check_string)(void *context, const struct koo_builtin *builtin, unsigned int index,
			    const char *text, char *error, size_t error_size);

	/* Optional. Likewise for the path of each file that is about to be included. */
	int (*check_include)(void *context, const char *path, char *error, size_t error_size);

	void *context;
	bool coverage; /* note the lines that run; for single-threaded use only */

	/* Optional. Like check_string, for the strings under `key` in an argument that is a map. */
	int (*check_option)(void *context, const struct koo_builtin *builtin, unsigned int index,
			    const char *key, const char *text, char *error, size_t error_size);

	const struct koo_handler *handlers; /* optional */
	const struct koo_library_file *library; /* optional */

	/*
	 * Optional. Sees argument `index` of a host built-in, if it is known at compile time, in
	 * the fiber's request; the others are null. To fail the fiber makes a compile error.
	 */
	void (*vet)(struct koo_fiber *fiber, unsigned int index);

	/* Optional. Built-ins that only other hosts have, and what an error says after the name. */
	const struct koo_builtin_group *absent;
	const char *absence;
};

/* A function that the library exports. */
struct koo_export {
	const char *title; /* of its module */
	const char *name;
	const char *parameters; /* as a built-in's are written */
	const char *help;
	bool waits;
	bool starts; /* it may follow `start` */
};

/* Prints every error to `errors`, and then gives NULL. */
struct koo_program *koo_program_compile(const char *path, const struct koo_host *host,
					FILE *errors);

/* Compiles the whole library, and visits each export in order. Or prints errors, and fails. */
int koo_library_list(const struct koo_host *host, FILE *errors,
		     void (*visit)(void *context, const struct koo_export *export), void *context);

void koo_program_free(struct koo_program *program);

/* The script's function of that name, for koo_fiber_call(), or -ENOENT. */
int koo_program_function(const struct koo_program *program, const char *name);

/* Whether the program has a call of that built-in, be it one that never runs. */
bool koo_program_calls(const struct koo_program *program, const struct koo_builtin *builtin);

/* Whether a run can come to a call of the built-in, or function of the library, of that name. */
bool koo_program_uses(const struct koo_program *program, const char *name);

/* With `coverage`: visits each line that has code, in order of file and line. */
void koo_program_coverage(const struct koo_program *program,
			  void (*visit)(void *context, const char *file, unsigned int line,
					bool ran),
			  void *context);
