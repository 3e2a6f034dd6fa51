#include "dataplane/koodoo/compiler/vetting.h"

#include <string.h>

#include "dataplane/koodoo/bounds.h"
#include "dataplane/koodoo/compiler/reach.h"
#include "dataplane/koodoo/values/failure.h"
#include "dataplane/koodoo/values/map.h"

/* For a whole script, so that compiling stays linear. The rest is left to run time. */
#define EFFORT_UNITS 100000000

#define CHECK_PREFIX "check"

struct vetting {
	struct script *script;
	struct koo_fiber *fiber;
	int32_t effort;
	void (*vet_call)(struct vetting *vetting, const struct node *call);
};

static bool is_known(const struct node *argument)
{
	return argument->constant || argument->kind == NODE_MAP;
}

/* In a map, `unknown` stands for what is not known. Null is an option which is left out. */
static struct koo_value value_of(struct koo_fiber *fiber, const struct node *node,
				 struct koo_value unknown)
{
	if (node->constant)
		return koo_retain(node->value);
	if (node->kind != NODE_MAP)
		return unknown;

	struct koo_value map = koo_map(fiber);

	for (const struct node *key = node->first; key && key->next && !fiber->error;
	     key = key->next->next)
		if (key->constant)
			koo_map_set(fiber, &map, key->value, value_of(fiber, key->next, unknown));

	return map;
}

static void vet_script(struct vetting *vetting)
{
	struct koo_calls calls = koo_reach_calls(vetting->script, KOO_WILL_REACH);

	for (uint32_t i = 0; i < calls.nodes.count && vetting->effort > 0; i++)
		vetting->vet_call(vetting, calls.nodes.items[i]);
}

static void report(struct vetting *vetting, const struct node *argument)
{
	if (vetting->fiber->error)
		koo_error(&vetting->script->sources, koo_start_of(argument), "%s",
			  vetting->fiber->error);
}

static void vet_argument(struct vetting *vetting, const struct koo_builtin *builtin,
			 unsigned int index, const struct node *argument)
{
	struct koo_fiber *fiber = vetting->fiber;
	struct koo_value args[KOO_ARGUMENTS_MAX];

	memset(args, 0, index * sizeof(*args));
	args[index] = value_of(fiber, argument, koo_null());
	fiber->request = (struct koo_request){.builtin = builtin, .args = args, .count = index + 1};
	fiber->budget = vetting->effort;

	if (!fiber->error)
		vetting->script->host->vet(fiber, index);
	report(vetting, argument);

	koo_failure_clear(fiber);
	koo_release(fiber, args[index]);
	koo_sweep(fiber, INT64_MAX);
	fiber->request = (struct koo_request){0};
	vetting->effort = (int32_t)fiber->budget;
}

static void vet_builtin_call(struct vetting *vetting, const struct node *call)
{
	const struct function *function = call->function;
	unsigned int index = 0;

	if (!function->builtin || function->builtin->plain)
		return;

	for (const struct node *argument = call->first;
	     argument && index < function->most_arguments; argument = argument->next, index++)
		if (is_known(argument) && !koo_takes_reference(function, index))
			vet_argument(vetting, function->builtin, index, argument);
}

void koo_vet_builtins(struct script *script, struct heap *heap)
{
	struct koo_fiber fiber = {.heap = heap, .quota_bytes = KOO_MEMORY_MAX_BYTES};

	if (script->host->vet)
		vet_script(&(struct vetting){script, &fiber, EFFORT_UNITS, vet_builtin_call});
}

/* What `call` gives for the parameter that `name` is. NULL if that is not known, or left out. */
static const struct node *given_for(const struct node *call, const struct node *name)
{
	const struct variable *parameter = call->function->variables;

	for (const struct node *argument = call->first; argument && name->kind == NODE_NAME;
	     argument = argument->next, parameter = parameter->next) {
		bool left_out = argument->constant && argument->value.type == KOO_NULL;

		if (parameter == name->variable)
			return is_known(argument) && !left_out ? argument : NULL;
	}

	return NULL;
}

/* Gives its error, or NULL. */
static const char *try_check(struct vetting *vetting, const struct node *call,
			     const struct node *check, struct koo_value unknown)
{
	struct koo_fiber *fiber = vetting->fiber;
	unsigned int index = 0;

	koo_fiber_unwind(fiber);
	koo_fiber_call(fiber, (int)check->function->index, NULL);
	for (const struct node *argument = check->first; argument && !fiber->error;
	     argument = argument->next)
		fiber->base[index++] = value_of(
			fiber, argument->constant ? argument : given_for(call, argument), unknown);

	koo_fiber_run(fiber, &vetting->effort);
	return fiber->error ? koo_arena_printf(vetting->script->arena, "%s", fiber->error) : NULL;
}

static void run_check(struct vetting *vetting, const struct node *call, const struct node *check)
{
	const struct node *blamed = NULL;

	for (const struct node *argument = check->first; argument; argument = argument->next)
		if (!argument->constant && !(blamed = given_for(call, argument)))
			return;

	/* Not every map is of options, so the error must not depend on what stands in. */
	const char *error = blamed ? try_check(vetting, call, check, koo_null()) : NULL;
	const char *other = error ? try_check(vetting, call, check, koo_int(1)) : NULL;

	if (other && strcmp(error, other) == 0)
		report(vetting, blamed);
}

static bool is_check(const struct node *statement)
{
	const struct node *call = statement->first;

	return statement->kind == NODE_EXPRESSION && call->kind == NODE_CALL &&
	       !strncmp(call->function->name->text, CHECK_PREFIX, strlen(CHECK_PREFIX));
}

static void run_checks(struct vetting *vetting, const struct node *call, const struct node *block)
{
	for (const struct node *statement = block->first; statement; statement = statement->next) {
		if (statement->kind == NODE_BLOCK)
			run_checks(vetting, call, statement);
		else if (is_check(statement))
			run_check(vetting, call, statement->first);
	}
}

static void vet_export_call(struct vetting *vetting, const struct node *call)
{
	if (!call->function->builtin && koo_in_library(vetting->script, call->function))
		run_checks(vetting, call, call->function->body);
}

void koo_vet_library(struct script *script, const struct koo_program *program, struct heap *heap)
{
	if (script->own_file_count == script->sources.files.count)
		return;

	struct koo_fiber *fiber = koo_fiber_create(program, heap, 0);

	if (fiber)
		vet_script(&(struct vetting){script, fiber, EFFORT_UNITS, vet_export_call});
	koo_fiber_destroy(fiber);
}
