/* The functions that the host calls, and those that were meant to be such. */
#pragma once

#include "dataplane/koodoo/compiler/tree.h"

bool koo_is_handler(const struct script *script, const struct function *function);

/* Once it has its parameters: the host cannot give a handler more than it has. */
void koo_check_handler(struct script *script, const struct function *function);

/* Once calls are resolved: refuses each function that is named like a handler, and never runs. */
void koo_check_stray_handlers(struct script *script);
