#include "dataplane/koodoo/plain/url.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

/* RFC 3986 section 2.3 names the characters that stay. */
size_t koo_url_encode(char *out, const char *bytes, size_t size)
{
	size_t length = 0;

	for (const char *at = bytes; at < bytes + size; at++) {
		uint8_t byte = *at;

		if (isascii(byte) && (isalnum(byte) || (byte && strchr("-._~", byte))))
			out[length++] = *at;
		else
			length += koo_url_escape(out + length, byte);
	}

	return length;
}
