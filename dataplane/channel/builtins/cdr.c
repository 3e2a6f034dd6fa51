/* A script's own fields in its call's record. */
#include <ctype.h>

#include "dataplane/call/cdr_letter.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line_record.h"
#include "dataplane/channel/secret.h"

#define NAME_BYTES_MAX 64
#define VALUE_BYTES_MAX 1000
#define FIELD_UNITS 200

/* No UTF-8 has it, so it is stored as U+FFFD. */
#define FOR_NUL '\xff'

static bool is_name(const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		if (isascii(*c) && !isalnum(*c) && *c != '_' && *c != '-')
			return false;
	return text[0] && !isdigit((unsigned char)text[0]) && strlen(text) <= NAME_BYTES_MAX;
}

/* Its kind, then its text. */
static void spell(const struct secret *secret, struct koo_value value, char *out)
{
	char *text = out + 1;
	size_t length = koo_format(value, text, VALUE_BYTES_MAX);

	for (char *nul = text; (nul = memchr(nul, '\0', text + length - nul));)
		*nul = FOR_NUL;
	text[length] = '\0';

	secret_mask_record(secret, text, length);
	out[0] = value.type == KOO_STRING || strchr(text, '*') ? CDR_STRING : CDR_LITERAL;
}

/* NULL if it has failed the fiber. */
static const char *read_name(const struct channel *channel, const struct koo_request *request)
{
	const char *name = argument_text(channel, request, 0);

	if (!name || is_name(name))
		return name;

	koo_wrong_argument(channel->fiber, 0,
			   "a name of at most " RTE_STR(NAME_BYTES_MAX) " bytes: a letter, then "
									"letters, digits, - and _",
			   request->args[0]);
	return NULL;
}

static OPERATION_VET(vet_name)
{
	return read_name(channel, request);
}

OPERATION_INSTANT(cdr, .vets = {vet_name})
{
	const char *given = read_name(channel, request);
	struct koo_value value = request->args[1];
	char name[NAME_BYTES_MAX + 1];
	char text[VALUE_BYTES_MAX + 2];

	if (!given)
		return -EINVAL;
	if (value.type > KOO_FLOAT && value.type != KOO_STRING)
		return koo_wrong_argument(channel->fiber, 1,
					  "a string, a number, a boolean or null", value);

	secret_mask_record(channel->line.secret, name, stpcpy(name, given) - name);
	spell(channel->line.secret, value, text);
	channel_charge(channel, FIELD_UNITS + 4 * strlen(text));
	*result = koo_bool(
		line_record_set_field(channel, name, value.type == KOO_NULL ? NULL : text));
	return 0;
}

const struct koo_builtin cdr_builtins[] = {
	{"Cdr", "name, value",
	 "Sets a field in the record of the channel's call, also after the hang-up, or of its next "
	 "call if it has none. Null removes the field. False if the record has no room for it.",
	 .host = &cdr},
	{0},
};
