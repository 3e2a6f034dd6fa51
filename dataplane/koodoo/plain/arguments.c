#include "dataplane/koodoo/plain/arguments.h"

#include <inttypes.h>
#include <sys/param.h>

#include "dataplane/koodoo/bytecode.h"
#include "dataplane/koodoo/values/element.h"
#include "dataplane/koodoo/values/number.h"
#include "dataplane/koodoo/values/text.h"

const char *koo_plain_name(const struct koo_fiber *fiber)
{
	const struct koo_builtin *requested = fiber->request.builtin;

	return (requested ? requested : fiber->program->builtins[fiber->pc->c])->name;
}

int koo_wrong_argument(struct koo_fiber *fiber, unsigned int index, const char *wanted,
		       struct koo_value given)
{
	char description[KOO_DESCRIPTION_BYTES];

	return koo_fiber_fail(fiber, "%s: argument %u must be %s, not %s", koo_plain_name(fiber),
			      index + 1, wanted, koo_describe(given, description));
}

static void *object_argument(struct koo_fiber *fiber, const struct koo_value *args,
			     unsigned int index, enum koo_type type)
{
	if (args[index].type == type)
		return args[index].object;

	koo_wrong_argument(fiber, index, koo_type_name(type), args[index]);

	return NULL;
}

struct koo_string *koo_string_argument(struct koo_fiber *fiber, const struct koo_value *args,
				       unsigned int index)
{
	if (koo_is_number(args[index])) {
		/* An argument is the VM's own temporary, so it can own the string. */
		struct koo_value number = args[index];
		struct koo_text text = koo_text_new(fiber, (struct koo_value *)&args[index]);

		koo_text_add_value(&text, number);
		if (koo_text_end(&text) < 0)
			return NULL;
	}

	return object_argument(fiber, args, index, KOO_STRING);
}

struct koo_array *koo_array_argument(struct koo_fiber *fiber, const struct koo_value *args,
				     unsigned int index)
{
	return object_argument(fiber, args, index, KOO_ARRAY);
}

struct koo_map *koo_map_argument(struct koo_fiber *fiber, const struct koo_value *args,
				 unsigned int index)
{
	return object_argument(fiber, args, index, KOO_MAP);
}

bool koo_integer_argument(struct koo_fiber *fiber, const struct koo_value *args, unsigned int index,
			  int64_t *integer)
{
	if (koo_to_integer(args[index], integer))
		return true;

	koo_wrong_argument(fiber, index, "a whole number", args[index]);

	return false;
}

bool koo_number_argument(struct koo_fiber *fiber, const struct koo_value *args, unsigned int index,
			 struct koo_value *number)
{
	*number = koo_numeric(args[index]);
	if (number->type != KOO_NULL)
		return true;

	koo_wrong_argument(fiber, index, "a number", args[index]);

	return false;
}

bool koo_range_argument(struct koo_fiber *fiber, const struct koo_value *args, unsigned int index,
			int64_t least, int64_t most, int64_t *integer)
{
	char wanted[64];

	if (!koo_integer_argument(fiber, args, index, integer))
		return false;
	if (*integer >= least && *integer <= most)
		return true;

	snprintf(wanted, sizeof(wanted), "at %s %" PRId64, *integer < least ? "least" : "most",
		 *integer < least ? least : most);
	koo_wrong_argument(fiber, index, wanted, args[index]);

	return false;
}

bool koo_span_arguments(struct koo_fiber *fiber, const struct koo_value *args, unsigned int count,
			size_t whole, size_t *start, size_t *length)
{
	int64_t first;
	int64_t wanted = INT64_MAX;

	if (!koo_integer_argument(fiber, args, 1, &first) ||
	    (count > 2 && !koo_integer_argument(fiber, args, 2, &wanted)))
		return false;

	*start = first < 0 ? MAX(first + (int64_t)whole, 0) : MIN(first, (int64_t)whole);
	*length = MIN((size_t)MAX(wanted, 0), whole - *start);

	return true;
}

struct koo_progress *koo_text_progress(struct koo_fiber *fiber, const struct koo_value *args,
				       unsigned int count)
{
	struct koo_progress *progress = (void *)koo_notes(args, count);

	if (progress->made.type != KOO_STRING)
		progress->made = koo_string(fiber, "", 0);

	return progress;
}
