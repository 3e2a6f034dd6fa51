#include "dataplane/koodoo/compiler/handlers.h"

#include <ctype.h>
#include <string.h>

#include "dataplane/koodoo/compiler/symbols.h"
#include "dataplane/runtime/nearest.h"

static const struct koo_handler *handler_named(const struct script *script, const char *name)
{
	for (const struct koo_handler *handler = script->host->handlers; handler && handler->name;
	     handler++)
		if (!strcasecmp(name, handler->name))
			return handler;

	return NULL;
}

bool koo_is_handler(const struct script *script, const struct function *function)
{
	return !koo_in_library(script, function) && handler_named(script, function->name->text);
}

void koo_check_handler(struct script *script, const struct function *function)
{
	const struct koo_handler *handler = handler_named(script, function->name->text);
	unsigned int most = handler ? handler->most_parameters : 0;

	if (handler && function->most_arguments > most)
		koo_error(&script->sources, function->at,
			  "%s may have at most %u parameter%s, not %u", handler->name, most,
			  most == 1 ? "" : "s", function->most_arguments);
}

/* OnTimeout or on_timeout, but not Online. */
static bool is_named_for_event(const char *name)
{
	return !strncasecmp(name, "on", 2) && (name[2] == '_' || isupper((unsigned char)name[2]));
}

static const char *list_handlers(struct script *script)
{
	const char *list = "";

	for (const struct koo_handler *handler = script->host->handlers; handler->name; handler++)
		list = koo_arena_printf(script->arena, "%s%s%s", list, *list ? ", " : "",
					handler->name);

	return list;
}

static void check_uncalled(struct script *script, const struct function *function)
{
	const char *name = function->name->text;
	struct nearest nearest = nearest_start(name, function->name->length);
	bool included = koo_source_of(&script->sources, function->at) != 0;

	if (strncasecmp(name, "on", 2) != 0)
		return;

	/* The less likely it was meant for a handler, the nearer it must be: one mistake. */
	if (included || !is_named_for_event(name))
		nearest.distance = nearest.distance > 2 ? 2 : nearest.distance;

	for (const struct koo_handler *handler = script->host->handlers; handler->name; handler++)
		if (function->most_arguments <= handler->most_parameters &&
		    !koo_find_function(
			    script, koo_name(&script->names, handler->name, strlen(handler->name))))
			nearest_offer(&nearest, handler->name);

	/* An included file may well have functions that only some of its users call. */
	if (nearest.best)
		koo_error(&script->sources, function->at,
			  "nothing calls '%s', and it is not a handler%s", name,
			  nearest_advise(&nearest, "").text);
	else if (is_named_for_event(name) && !included)
		koo_error(&script->sources, function->at,
			  "nothing calls '%s', and the only handlers are %s", name,
			  list_handlers(script));
}

void koo_check_stray_handlers(struct script *script)
{
	/* After another error, a call may have been lost. */
	if (!script->host->handlers || script->sources.errors.count > 0)
		return;

	for (uint32_t i = 1; i < script->functions.count; i++) {
		const struct function *function = script->functions.items[i];

		if (!function->named && !koo_in_library(script, function) &&
		    !handler_named(script, function->name->text))
			check_uncalled(script, function);
	}
}
