/* Percent escapes, for UrlEncode and for the host's own URLs. */
#pragma once

#include <stddef.h>

#define KOO_URL_GROWTH 3

/* Gives the bytes written: at most KOO_URL_GROWTH for each. */
size_t koo_url_encode(char *out, const char *bytes, size_t size);

/* Writes such as %2F, and gives its length. */
static inline size_t koo_url_escape(char *out, unsigned char byte)
{
	static const char hex[] = "0123456789ABCDEF";

	out[0] = '%';
	out[1] = hex[byte >> 4];
	out[2] = hex[byte & 15];

	return KOO_URL_GROWTH;
}
