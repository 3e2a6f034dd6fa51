#include "dataplane/koodoo/compiler/reach.h"

#include "dataplane/koodoo/compiler/handlers.h"

enum truth {
	NEVER,
	MAYBE,
	ALWAYS
};

struct walk {
	const struct script *script;
	enum koo_reach reach;
	bool *entered; /* by a function's index */
	VECTOR(const struct function *) functions;
	struct koo_calls calls;
	bool stopped; /* in the present function */
};

static void walk_list(struct walk *walk, const struct node *list);

static enum truth truth_of(const struct node *condition)
{
	if (condition->constant)
		return koo_truthy(condition->value) ? ALWAYS : NEVER;
	if (condition->kind == NODE_NOT)
		return ALWAYS - truth_of(condition->first);
	if (condition->kind != NODE_BOTH && condition->kind != NODE_EITHER)
		return MAYBE;

	enum truth left = truth_of(condition->first);
	enum truth right = truth_of(condition->second);

	return (condition->kind == NODE_BOTH) == (left < right) ? left : right;
}

static void enter(struct walk *walk, const struct function *function)
{
	if (function->builtin || walk->entered[function->index] ||
	    (walk->reach == KOO_WILL_REACH && koo_in_library(walk->script, function)))
		return;

	walk->entered[function->index] = true;
	VECTOR_PUSH(walk->script->arena, &walk->functions, function);
}

static void walk_if(struct walk *walk, const struct node *node)
{
	bool by_constants = true;
	enum truth truth = NEVER;

	for (const struct node *arm = node->first; arm && truth != ALWAYS; arm = arm->next) {
		truth = truth_of(arm->first);
		by_constants &= truth != MAYBE;
		walk_list(walk, arm->first);
		walk_list(walk, truth == NEVER ? NULL : arm->second);
	}
	walk_list(walk, truth == ALWAYS ? NULL : node->second);

	if (truth == ALWAYS || (by_constants && node->second))
		walk->stopped |= walk->reach == KOO_WILL_REACH;
}

/* These have a condition, or a subject, in `first`. */
static void walk_branches(struct walk *walk, const struct node *node)
{
	enum truth truth = node->first ? truth_of(node->first) : ALWAYS;
	bool second = truth != (node->kind == NODE_EITHER ? ALWAYS : NEVER);

	walk_list(walk, node->first);
	if (node->kind == NODE_SWITCH)
		walk->stopped |= walk->reach == KOO_WILL_REACH && node->first->constant;
	if (second || node->kind == NODE_SWITCH || (node->kind == NODE_LOOP && node->tests_last))
		walk_list(walk, node->second);
	if (node->kind == NODE_CHOICE ? truth != ALWAYS : second)
		walk_list(walk, node->third);
}

static void walk_node(struct walk *walk, const struct node *node)
{
	switch (node->kind) {
	case NODE_IF:
		walk_if(walk, node);
		return;
	case NODE_BOTH:
	case NODE_EITHER:
	case NODE_CHOICE:
	case NODE_LOOP:
	case NODE_SWITCH:
		walk_branches(walk, node);
		return;
	case NODE_CALL:
		VECTOR_PUSH(walk->script->arena, &walk->calls.nodes, node);
		enter(walk, node->function);
		break;
	default:
		break;
	}

	walk_list(walk, node->first);
	walk_list(walk, node->second);
	walk_list(walk, node->third);
}

static void walk_list(struct walk *walk, const struct node *list)
{
	for (const struct node *node = list; node && !walk->stopped; node = node->next)
		if (!node->constant)
			walk_node(walk, node);
}

struct koo_calls koo_reach_calls(const struct script *script, enum koo_reach reach)
{
	struct walk walk = {
		.script = script,
		.reach = reach,
		.entered = koo_arena_alloc(script->arena, script->functions.count * sizeof(bool)),
	};

	for (uint32_t i = 0; i < script->functions.count; i++)
		if (i == 0 || koo_is_handler(script, script->functions.items[i]))
			enter(&walk, script->functions.items[i]);

	for (uint32_t i = 0; i < walk.functions.count; i++) {
		walk.stopped = false;
		walk_list(&walk, walk.functions.items[i]->body);
	}
	return walk.calls;
}
