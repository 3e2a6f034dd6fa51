#include "control/config/words.h"

#include <ctype.h>

static const struct {
	const char *forbidden;
	bool ascii;
	const char *reason;
} kinds[] = {
	[WORD_TRUNK] = {" \"#%*,./:;<>?@[\\]^`{|}", true,
			"use letters, digits, - and _, so that NUMBER@NAME cannot be taken for an "
			"address"},
	[WORD_USER] = {" \"#%*,/:;<>?@[\\]^`{|}", true, "it must stand before the @ of a SIP URI"},
	[WORD_LOGIN] = {" \"<>\\", false, "it must stand in SIP headers"},
	[WORD_REALM] = {"\"\\", false, "it must stand between quotes in a SIP header"},
};

/* Names only the character: a line that is badly indented can join a password to the value. */
static void report_character(const struct setting *setting, enum word kind, unsigned char c)
{
	const char quoted[] = {'\'', (char)c, '\'', '\0'};
	const char *name = quoted;

	if (c == ' ')
		name = "a space";
	else if (iscntrl(c))
		name = "a control character";
	else if (!isascii(c))
		name = "a character outside ASCII";
	setting_error(setting, "%s cannot have %s in it; %s", setting->name, name,
		      kinds[kind].reason);
}

char *words_read(const struct setting *setting, enum word kind)
{
	const char *text;

	if (!setting_text(setting, &text))
		return NULL;

	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (iscntrl(*c) || strchr(kinds[kind].forbidden, *c) ||
		    (kinds[kind].ascii && !isascii(*c))) {
			report_character(setting, kind, *c);
			return NULL;
		}
	}

	if (strlen(text) > SIP_NAME_MAX) {
		setting_error(setting, "%s is longer than %d bytes", setting->name, SIP_NAME_MAX);
		return NULL;
	}
	return setting_copy(setting, text, SIP_NAME_MAX);
}

#define DIGITS "0123456789"

/* A regular expression, or a pattern of Asterisk's such as _4XX. */
static bool is_foreign_pattern(const char *text)
{
	return text[0] == '^' || strchr(text, '[') ||
	       (text[strspn(text, "_+0123456789NXZ.!")] == '\0' && strpbrk(text, "_0123456789") &&
		strpbrk(text, "X.!") && (text[0] == '_' || strstr(text, "XX")));
}

/* 555-1234 and 030-123456 have a dash too. 2345-6789 might be either, so it is refused. */
static bool are_bounds(const char *low, size_t low_length, const char *high, size_t high_length)
{
	if (low_length == high_length)
		return memcmp(low, high, low_length) < 0;

	bool round = low[0] == '1' && strspn(low + 1, "0") == low_length - 1 &&
		     strspn(high, "9") == high_length;

	return low_length < high_length && (round || (low_length <= 2 && high_length <= 3));
}

/* Such as 400-499, or 400..499. */
static bool is_range(const char *text)
{
	static const char *const marks[] = {"-", "..", "...", "~", "\u2013"};
	const char *low = text + (text[0] == '+');
	size_t low_length = strspn(low, DIGITS);

	for (size_t i = 0; low_length > 0 && i < sizeof(marks) / sizeof(marks[0]); i++) {
		if (strncmp(low + low_length, marks[i], strlen(marks[i])) != 0)
			continue;

		const char *high = low + low_length + strlen(marks[i]);

		high += high[0] == '+';
		if (high[0] && high[strspn(high, DIGITS)] == '\0')
			return i > 0 || are_bounds(low, low_length, high, strlen(high));
	}
	return false;
}

bool words_check_number(const struct setting *setting, const char *text)
{
	const char *star = strchr(text, '*');

	if (strlen(text) > SIP_NAME_MAX)
		return setting_error(setting, "number '%.20s...' is longer than %d bytes", text,
				     SIP_NAME_MAX);
	if (strpbrk(text, " \t\n,"))
		return setting_error(setting,
				     "number '%s' has a space or a comma in it; list several as "
				     "[4001, 4002]",
				     text);
	if (is_foreign_pattern(text))
		return setting_error(setting,
				     "number '%s' would match only itself; write a prefix like 4*, "
				     "or a pattern like '/4[0-9]{2}/'",
				     text);
	if (is_range(text))
		return setting_error(
			setting,
			"number '%s' would match only itself, not a range; for 400 to 499, "
			"write the prefix 4*, or the pattern '/4[0-9]{2}/'. If it is "
			"dialled just so, write it as a pattern too",
			text);

	/* Feature codes like *21*5 are dialled with their stars. */
	if (star && star[1] != '\0' && text[0] != '*' && text[0] != '#')
		return setting_error(setting, "in number '%s', * can only end a prefix, as in 400*",
				     text);
	return true;
}
