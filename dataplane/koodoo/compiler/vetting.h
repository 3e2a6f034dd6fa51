/*
 * Arguments that are known, and certain to be refused. There are no rules here: each is put to the
 * code that would read it at run time, and what that says is the compile error.
 */
#pragma once

#include "dataplane/koodoo/compiler/tree.h"
#include "dataplane/runtime/heap.h"

/* Those of the host's built-ins, by its `vet`. */
void koo_vet_builtins(struct script *script, struct heap *heap);

/*
 * Those of the library's exports. Each statement of an export's own block that just calls a
 * function whose name starts with "check" is run, if it is given only constants and known
 * parameters. Such a function must use no top-level variable.
 */
void koo_vet_library(struct script *script, const struct koo_program *program, struct heap *heap);
