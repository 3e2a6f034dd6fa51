#include "control/api/plain.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

#include "control/host/terminal.h"
#include "dataplane/runtime/clock.h"

#define COLUMNS_MAX 32
#define GAP 2
#define REAL_DIGITS 15

json_t *plain_string(const char *text)
{
	size_t left = text ? strlen(text) : 0;
	uint8_t *clean = left ? malloc(3 * left) : NULL;
	size_t length = 0;

	if (!clean)
		return json_null();

	for (const uint8_t *at = (const uint8_t *)text; left > 0;) {
		ucs4_t character;
		int used = u8_mbtouc(&character, at, left);

		length += u8_uctomb(clean + length, character, 4);
		at += used;
		left -= used;
	}

	json_t *string = json_stringn_nocheck((char *)clean, length);

	free(clean);
	return string;
}

char *plain_time_of_day(int64_t unix_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(unix_ns / NS_PER_SECOND);
	g_autofree char *seconds = g_date_time_format(time, "%T");

	return g_strdup_printf("%s.%03d", seconds, (int)(unix_ns / NS_PER_MS % 1000));
}

/* Gives the width on a terminal. With no `out`, it only measures. */
static int put_value(FILE *out, const json_t *value)
{
	char number[32];
	const char *key;
	json_t *member;
	size_t index;
	int width = 0;

	switch (value ? json_typeof(value) : JSON_NULL) {
	case JSON_STRING:
		return terminal_put(out, json_string_value(value));
	case JSON_INTEGER:
	case JSON_REAL:
		snprintf(number, sizeof(number), "%.15g", json_number_value(value));
		return terminal_put(out, number);
	case JSON_TRUE:
	case JSON_FALSE:
		return terminal_put(out, json_is_true(value) ? "yes" : "no");
	case JSON_ARRAY:
		json_array_foreach(value, index, member)
		{
			width += terminal_put(out, index ? ", " : "");
			width += put_value(out, member);
		}
		break;
	case JSON_OBJECT:
		json_object_foreach((json_t *)value, key, member)
		{
			width += terminal_put(out, width ? ", " : "");
			width += terminal_put(out, key);
			width += terminal_put(out, " ");
			width += put_value(out, member);
		}
		break;
	case JSON_NULL:
		break;
	}
	return width ?: terminal_put(out, "-");
}

static void put_fields(FILE *out, json_t *object)
{
	const char *key;
	json_t *value;
	int width = 0;

	json_object_foreach(object, key, value) width = MAX(width, terminal_put(NULL, key));

	json_object_foreach(object, key, value)
	{
		fprintf(out, "%-*s", width + GAP, key);
		put_value(out, value);
		fputc('\n', out);
	}
}

/* The rows have the same members, in the same order. With no `out`, it widens the columns. */
static void put_row(FILE *out, json_t *row, int *widths, bool as_heading)
{
	size_t count = MIN(json_object_size(row), COLUMNS_MAX);
	void *member = json_object_iter(row);

	for (size_t i = 0; i < count; i++, member = json_object_iter_next(row, member)) {
		int width = as_heading ? terminal_put(out, json_object_iter_key(member))
				       : put_value(out, json_object_iter_value(member));

		if (!out)
			widths[i] = MAX(widths[i], width);
		else if (i + 1 < count)
			fprintf(out, "%*s", widths[i] - width + GAP, "");
		else
			fputc('\n', out);
	}
}

static void put_table(FILE *out, const json_t *rows, int *widths)
{
	put_row(out, json_array_get(rows, 0), widths, true);
	for (size_t i = 0; i < json_array_size(rows); i++)
		put_row(out, json_array_get(rows, i), widths, false);
}

static bool is_flat(json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) if (json_is_object(value)) return false;
	return true;
}

static void put_answer(FILE *out, const json_t *answer)
{
	json_t *first = json_array_get(answer, 0);
	int widths[COLUMNS_MAX] = {0};

	if (json_is_object(answer)) {
		put_fields(out, (json_t *)answer);
	} else if (!json_is_array(answer)) {
		put_value(out, answer);
		fputc('\n', out);
	} else if (!first) {
		fputs("none\n", out);
	} else if (is_flat(first)) {
		put_table(NULL, answer, widths);
		put_table(out, answer, widths);
	} else {
		for (size_t i = 0; i < json_array_size(answer); i++) {
			fputs(i > 0 ? "\n" : "", out);
			put_fields(out, json_array_get(answer, i));
		}
	}
}

char *plain_render(const json_t *answer, bool as_text, size_t *length)
{
	char *body = NULL;
	FILE *out = answer ? open_memstream(&body, length) : NULL;

	if (!out)
		return NULL;

	if (as_text) {
		put_answer(out, answer);
	} else {
		char *json = json_dumps(answer, JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));

		/* JSON itself escapes only the controls below a space. */
		terminal_put(out, json ?: "null");
		fputc('\n', out);
		free(json);
	}
	fclose(out);
	return body;
}
