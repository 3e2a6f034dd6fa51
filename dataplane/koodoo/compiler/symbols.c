#include "dataplane/koodoo/compiler/symbols.h"

#include <string.h>

#include "dataplane/koodoo/bounds.h"

static struct function *new_function(struct script *script, struct name *name)
{
	struct function *function = koo_arena_alloc(script->arena, sizeof(*function));

	function->name = name;
	function->last_variable = &function->variables;

	return function;
}

static void count_parameter(struct function *function, bool by_reference, bool optional)
{
	uint32_t index = function->most_arguments++;

	function->references[index / 64] |= (uint64_t)by_reference << index % 64;
	function->fewest_arguments += !optional;
}

/* Such as "&keys, count, seconds [, end_key]" or "query, parameters...". */
static void read_signature(struct function *function, const char *text)
{
	const char *first_bracket = strchrnul(text, '[');

	while (*(text += strspn(text, " ,[]"))) {
		size_t length = strcspn(text, ",[]");

		if (memmem(text, length, "...", 3)) {
			function->most_arguments = KOO_ARGUMENTS_MAX;
			return;
		}

		count_parameter(function, *text == '&', text > first_bracket);
		text += length;
	}
}

static void define_groups(struct script *script, const struct koo_builtin_group *groups)
{
	for (const struct koo_builtin_group *group = groups; group && group->title; group++) {
		for (const struct koo_builtin *builtin = group->builtins; builtin->name;
		     builtin++) {
			struct name *name =
				koo_name(&script->names, builtin->name, strlen(builtin->name));
			struct function *function = new_function(script, name);

			function->builtin = builtin;
			function->waits = function->starts = builtin->blocks;
			function->index = script->builtins.count;
			read_signature(function, builtin->parameters ? builtin->parameters : "");
			koo_name_folded(name)->provided = function;
			VECTOR_PUSH(script->arena, &script->builtins, function);
		}
	}
}

static struct function *add_function(struct script *script, struct name *name)
{
	struct function *function = new_function(script, name);

	function->index = script->functions.count;
	VECTOR_PUSH(script->arena, &script->functions, function);

	return function;
}

void koo_define_builtins(struct script *script)
{
	static const char top_level[] = "top level";
	struct function *top =
		add_function(script, koo_name(&script->names, top_level, strlen(top_level)));

	top->body = koo_arena_copy(script->arena, &(struct node){.kind = NODE_BLOCK, .at.line = 1},
				   sizeof(struct node));
	define_groups(script, koo_plain_groups);
	define_groups(script, script->host->groups);
}

struct function *koo_define_function(struct script *script, struct name *name, struct location at)
{
	struct sources *sources = &script->sources;
	struct function *function = add_function(script, name);
	const struct function *old = koo_find_function(script, name);

	function->at = at;

	/* A script may have its own Max() or Join(), so that adding such a built-in breaks none. */
	if (!old || (old->builtin ? old->builtin->plain != NULL : old->name->scope != name->scope))
		name->folded->function = function;
	else if (old->builtin)
		koo_error(sources, at, "'%s' is the name of the built-in function %s", name->text,
			  old->name->text);
	else
		koo_error(sources, at, "function '%s' is already defined, at %s:%u", name->text,
			  sources->files.items[koo_source_of(sources, old->at)].path, old->at.line);

	return function;
}

/* Where the built-in or the export of that name is kept. */
static struct function **provider_of(struct script *script, struct name *name)
{
	return &koo_name_in(&script->names, koo_name_folded(name))->provided;
}

void koo_export_function(struct script *script, struct function *function)
{
	struct function **provider = provider_of(script, function->name);

	if (*provider)
		koo_error(&script->sources, function->at, "'%s' is built in, or exported twice",
			  function->name->text);
	else
		*provider = function;
}

struct variable *koo_add_variable(struct script *script, struct function *function,
				  struct name *name)
{
	struct variable *variable = koo_arena_alloc(script->arena, sizeof(*variable));

	variable->name = name;
	*function->last_variable = variable;
	function->last_variable = &variable->next;

	return variable;
}

void koo_add_parameter(struct script *script, struct function *function, struct name *name,
		       bool by_reference, bool optional)
{
	struct variable *variable = koo_add_variable(script, function, name);

	variable->assigned = true;
	variable->by_reference = by_reference;
	count_parameter(function, by_reference, optional);
}

struct variable *koo_global(struct script *script, struct name *name)
{
	if (!name->global) {
		name->global = koo_add_variable(script, script->functions.items[0], name);
		name->global->global = true;
	}

	return name->global;
}

struct function *koo_find_function(struct script *script, struct name *name)
{
	struct function *own = koo_name_folded(name)->function;

	return own ? own : *provider_of(script, name);
}

const char *koo_parameters_of(struct script *script, const struct function *function)
{
	const struct variable *parameter = function->variables;
	const char *text = "";

	if (function->builtin)
		return function->builtin->parameters ? function->builtin->parameters : "";

	for (uint32_t i = 0; i < function->most_arguments; i++, parameter = parameter->next) {
		const char *separator = i ? ", " : "";

		if (i >= function->fewest_arguments)
			separator = i ? " [, " : "[";
		text = koo_arena_printf(script->arena, "%s%s%s%s", text, separator,
					parameter->by_reference ? "&" : "", parameter->name->text);
	}

	for (uint32_t i = function->fewest_arguments; i < function->most_arguments; i++)
		text = koo_arena_printf(script->arena, "%s]", text);

	return text;
}
