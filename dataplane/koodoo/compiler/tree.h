/* A script as the parser builds it and the later passes annotate it. */
#pragma once

#include "dataplane/koodoo/compiler/names.h"
#include "dataplane/koodoo/compiler/source.h"
#include "dataplane/koodoo/program.h"

/* With what each keeps in `first`, `second` and `third`. A list is linked by `next`. */
enum node_kind {
	NODE_INVALID, /* what could be made of a syntax error: a list */
	NODE_LITERAL, /* `value` */
	NODE_STRING, /* `name` */
	NODE_NAME, /* `name`, and then `variable` */
	NODE_ARRAY, /* items */
	NODE_MAP, /* keys and values by turns */
	NODE_INDEX, /* whole, key; `dotted` */
	NODE_CALL, /* arguments; `name`, and then `function`; `started`; `op` is a manner */
	NODE_ARITHMETIC, /* left, right; `op` is an enum koo_operator */
	NODE_COMPARISON, /* left, right; `op` is a set of enum koo_order */
	NODE_NOT, /* operand */
	NODE_BOTH, /* left, right */
	NODE_EITHER, /* left, right */
	NODE_CHOICE, /* condition, if true, if false */
	NODE_ASSIGN, /* target, value */
	NODE_UPDATE, /* target, operand; `op` as for arithmetic; `postfix` */

	NODE_EXPRESSION, /* expression */
	NODE_BLOCK, /* statements */
	NODE_IF, /* arms, else */
	NODE_ARM, /* condition, statement */
	NODE_LOOP, /* condition or none, body, step or none; `tests_last` */
	NODE_EACH, /* variable, whole, body */
	NODE_SWITCH, /* subject, statements and cases */
	NODE_CASE, /* value, or none for `default` */
	NODE_BREAK,
	NODE_CONTINUE,
	NODE_RETURN, /* value or none */
	NODE_THROW, /* message */
	NODE_CONST, /* variable, value */
	NODE_GLOBAL, /* variables */
};

/* What evaluating an expression may do to variables. */
enum {
	EFFECT_ASSIGNS = 1, /* may change any */
	EFFECT_CALLS = 2, /* may change globals, and those that are passed by reference */
};

struct node {
	enum node_kind kind : 8;
	uint8_t op;
	uint8_t effects;
	union {
		bool started;
		bool postfix;
		bool tests_last;
		bool dotted;
	};
	bool constant; /* `value` is known */
	bool unreachable; /* and allowed to be, so no test can be asked to cover it */
	uint16_t height;
	struct location at;

	struct node *first;
	struct node *second;
	struct node *third;
	struct node *next;

	union {
		struct name *name;
		struct variable *variable;
		struct function *function;
		struct label *label; /* of a case */
	};
	struct koo_value value;
};

struct variable {
	struct name *name;
	struct node *definition; /* the NODE_CONST that made it, if one did */
	uint32_t slot;
	bool global;
	bool assigned; /* somewhere, as a whole */
	bool defined; /* a `const` whose definition has been passed */
	bool referred; /* passed by reference somewhere */
	bool by_reference; /* a `&` parameter */
	struct usage *usage; /* if strings are traced */
	struct variable *next; /* of its function */
};

/* Of the script or built in. */
struct function {
	struct name *name;
	struct location at;
	uint32_t fewest_arguments;
	uint32_t most_arguments;
	uint64_t references[4]; /* a bit for each `&` parameter */
	bool named; /* by any call */
	bool called; /* by code that the program keeps */
	bool runs_off_end;
	bool waits; /* in the library, or built in */
	bool starts; /* likewise: it may follow `start` */
	bool damaged; /* by a syntax error in its parameters */
	bool garbled; /* statements were skipped, so where control goes is not known */

	const struct koo_builtin *builtin;
	uint32_t index; /* among the built-ins, or the script's functions */

	struct node *body;
	struct variable *variables; /* the parameters first */
	struct variable **last_variable;
	uint32_t slot_count;
};

/* The files of the library that share their private names. */
struct module {
	const struct koo_library_file *files;
	uint32_t file_count;
	struct names names;
	bool loaded;
};

/* What the library offers, as a glance at its text finds it. */
struct export
{
	struct name *name; /* in the script's scope */
	struct module *module;
	const char *file_text;
	const char *line;
};

struct script {
	struct arena *arena;
	const struct koo_host *host;
	struct sources sources;
	struct names names;
	VECTOR(struct function *) functions; /* the top level first: it holds the globals */
	VECTOR(struct function *) builtins;
	VECTOR(struct export) exports;
	VECTOR(struct name *) called;
	uint32_t own_file_count; /* the library's follow */
	bool incomplete; /* a file is missing, so an unknown name may not be the script's fault */
};

static inline bool koo_in_library(const struct script *script, const struct function *function)
{
	return function->name->scope != &script->names;
}

static inline bool koo_takes_reference(const struct function *function, uint32_t index)
{
	return index < 64 * 4 && function->references[index / 64] >> index % 64 & 1;
}

/* The variable of `a` or `a[i][j]`; NULL for what cannot be assigned to. */
static inline struct node *koo_root_of(struct node *target)
{
	while (target->kind == NODE_INDEX)
		target = target->first;

	return target->kind == NODE_NAME ? target : NULL;
}

/* An operator's node is at the operator; an argument is pointed at from its start. */
static inline struct location koo_start_of(const struct node *node)
{
	while (node->first && node->first->at.offset < node->at.offset)
		node = node->first;

	return node->at;
}

/* A `const` whose value the compiler knows takes no room at run time. */
static inline bool koo_is_folded(const struct variable *variable)
{
	return variable->defined && variable->definition->second->constant;
}
