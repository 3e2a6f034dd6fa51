#include "dataplane/koodoo/compiler/vetting.h"

#include <string.h>

#include "dataplane/koodoo/bounds.h"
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

/* In a map, what is not known is null: that stands for an option which is left out. */
static struct koo_value value_of(struct koo_fiber *fiber, const struct node *node)
{
	if (node->constant)
		return koo_retain(node->value);
	if (node->kind != NODE_MAP)
		return koo_null();

	struct koo_value map = koo_map(fiber);

	for (const struct node *key = node->first; key && key->next && !fiber->error;
	     key = key->next->next)
		if (key->constant)
			koo_map_set(fiber, &map, key->value, value_of(fiber, key->next));

	return map;
}

static void vet_list(struct vetting *vetting, const struct node *list)
{
	for (const struct node *node = list; node && vetting->effort > 0; node = node->next) {
		if (node->constant)
			continue;
		if (node->kind == NODE_CALL)
			vetting->vet_call(vetting, node);
		vet_list(vetting, node->first);
		vet_list(vetting, node->second);
		vet_list(vetting, node->third);
	}
}

static void vet_script(struct vetting *vetting)
{
	const struct script *script = vetting->script;

	for (uint32_t i = 0; i < script->functions.count; i++)
		if (!koo_in_library(script, script->functions.items[i]))
			vet_list(vetting, script->functions.items[i]->body);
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
	args[index] = value_of(fiber, argument);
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

static void run_check(struct vetting *vetting, const struct node *call, const struct node *check)
{
	struct koo_fiber *fiber = vetting->fiber;
	const struct node *blamed = NULL;
	unsigned int index = 0;

	for (const struct node *argument = check->first; argument; argument = argument->next)
		if (!argument->constant && !(blamed = given_for(call, argument)))
			return;
	if (!blamed)
		return;

	koo_fiber_unwind(fiber);
	koo_fiber_call(fiber, (int)check->function->index, NULL);
	for (const struct node *argument = check->first; argument && !fiber->error;
	     argument = argument->next)
		fiber->base[index++] =
			value_of(fiber, argument->constant ? argument : given_for(call, argument));

	koo_fiber_run(fiber, &vetting->effort);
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
