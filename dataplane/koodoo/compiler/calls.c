#include "dataplane/koodoo/compiler/calls.h"

#include <strings.h>

#include "dataplane/koodoo/bounds.h"
#include "dataplane/koodoo/compiler/habits.h"
#include "dataplane/koodoo/compiler/pasting.h"
#include "dataplane/koodoo/compiler/suggest.h"
#include "dataplane/koodoo/compiler/symbols.h"

static bool is_absent(const struct koo_host *host, const struct name *name)
{
	for (const struct koo_builtin_group *group = host->absent; group && group->title; group++)
		for (const struct koo_builtin *builtin = group->builtins; builtin->name; builtin++)
			if (!strcasecmp(builtin->name, name->text))
				return true;

	return false;
}

static void report_unknown(struct script *script, const struct node *call, int64_t *effort)
{
	struct suggestion suggestion = koo_suggestion_for(call->name, effort);
	bool going = true;

	if (script->incomplete || call->name->skipped)
		return;

	if (is_absent(script->host, call->name)) {
		koo_error(&script->sources, call->at, "'%s' %s", call->name->text,
			  script->host->absence);
		return;
	}

	const char *advice = koo_foreign_advice(call->name->text);

	if (advice) {
		koo_error(&script->sources, call->at, "unknown function '%s'; write '%s'",
			  call->name->text, advice);
		return;
	}

	for (uint32_t i = 0; going && i < script->builtins.count; i++)
		if (script->builtins.items[i]->name->text[0] != '_')
			going = koo_suggestion_consider(&suggestion,
							script->builtins.items[i]->name);
	for (uint32_t i = 0; going && i < script->exports.count; i++)
		going = koo_suggestion_consider(&suggestion, script->exports.items[i].name);
	for (uint32_t i = 1; going && i < script->functions.count; i++)
		if (script->functions.items[i]->name->scope == call->name->scope)
			going = koo_suggestion_consider(&suggestion,
							script->functions.items[i]->name);

	koo_error(&script->sources, call->at, "unknown function '%s'%s", call->name->text,
		  koo_suggestion_text(&suggestion, script->arena));
}

static void check_count(struct script *script, const struct node *call, uint32_t count)
{
	const struct function *function = call->function;
	uint32_t fewest = function->fewest_arguments;
	uint32_t most = function->most_arguments;

	if (function->damaged || (count >= fewest && count <= most) || count > KOO_ARGUMENTS_MAX)
		return;

	uint32_t bound = count < fewest ? fewest : most;
	const char *side = count < fewest ? "at least " : "at most ";

	koo_error(&script->sources, call->at, "%s(%s) takes %s%u argument%s, not %u",
		  function->name->text, koo_parameters_of(script, function),
		  fewest == most ? "" : side, bound, bound == 1 ? "" : "s", count);
}

static void check_argument(struct script *script, const struct node *call, uint32_t index,
			   struct node *argument)
{
	const struct function *function = call->function;
	const struct koo_builtin *builtin = function->builtin;

	if (!koo_takes_reference(function, index))
		return;

	if (argument->kind == NODE_NAME || argument->kind == NODE_INVALID ||
	    (builtin && builtin->updates && koo_root_of(argument)))
		return;

	koo_error(&script->sources, koo_start_of(argument),
		  "argument %u of %s(%s) is passed by reference, so it must be a variable",
		  index + 1, function->name->text, koo_parameters_of(script, function));
}

void koo_check_call(struct script *script, struct node *call, int64_t *suggestion_effort)
{
	struct function *function = koo_find_function(script, call->name);
	uint32_t count = 0;

	if (!function) {
		report_unknown(script, call, suggestion_effort);
		call->kind = NODE_INVALID;
		return;
	}

	const struct koo_builtin *builtin = function->builtin;

	call->function = function;
	function->named = true;
	if (builtin && builtin->updates)
		call->effects |= EFFECT_ASSIGNS;
	else if (!builtin || !builtin->plain || function->references[0])
		call->effects |= EFFECT_CALLS;

	if (call->started && !function->starts && !koo_in_library(script, function))
		koo_error(&script->sources, call->at,
			  "'start' needs a built-in function that blocks, and %s %s",
			  function->name->text, builtin ? "does not" : "is the script's own");

	struct node **end = &call->first;

	for (; *end; end = &(*end)->next)
		check_argument(script, call, count++, *end);
	check_count(script, call, count);
	if (builtin && builtin->queries && count > 1)
		koo_check_pasting(script, call->first->next);

	/* What is left out is null, which the function replaces by its default. */
	for (; !builtin && count >= function->fewest_arguments && count < function->most_arguments;
	     count++, end = &(*end)->next)
		*end = koo_arena_copy(
			script->arena,
			&(struct node){.kind = NODE_LITERAL, .constant = true, .at = call->at},
			sizeof(struct node));
}
