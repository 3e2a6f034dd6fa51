/* Making functions and variables known. */
#pragma once

#include "dataplane/koodoo/compiler/tree.h"

/* The top level, the plain built-ins and the host's. */
void koo_define_builtins(struct script *script);

/* A function of the script. One whose name is taken gets an error, and cannot be called. */
struct function *koo_define_function(struct script *script, struct name *name, struct location at);

/* Makes a function of the library known in every scope that has none of that name. */
void koo_export_function(struct script *script, struct function *function);

void koo_add_parameter(struct script *script, struct function *function, struct name *name,
		       bool by_reference, bool optional);

struct variable *koo_add_variable(struct script *script, struct function *function,
				  struct name *name);

/* Made on first use. */
struct variable *koo_global(struct script *script, struct name *name);

/* NULL if there is none. */
struct function *koo_find_function(struct script *script, struct name *name);

/* Such as "&keys, count [, end_key]". */
const char *koo_parameters_of(struct script *script, const struct function *function);
