#include "control/stream/address.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/http/url.h"
#include "dataplane/net/address.h"

enum {
	HOST,
	PORT,
	PATH,
	QUERY,
	USER,
	PASSWORD,
	PARTS
};

static bool starts_with(const char *text, const char *start)
{
	return strncasecmp(text, start, strlen(start)) == 0;
}

/* With no second part, there is no joint. NULL if there is no memory. */
static char *join(const char *first, const char *joint, const char *second)
{
	char *text;

	return asprintf(&text, "%s%s%s", first, second ? joint : "", second ?: "") < 0 ? NULL
										       : text;
}

static const char *assemble(struct stream_address *address, char *const *parts)
{
	if (!parts[HOST] || !parts[PATH])
		return "the URL has no host";

	bool bracketed = parts[HOST][0] == '[';

	address->port = address->secure ? 443 : 80;
	if (parts[PORT])
		net_port_number_parse(&address->port, parts[PORT]);
	address->host = strndup(parts[HOST] + bracketed, strcspn(parts[HOST] + bracketed, "]"));
	address->authority = join(parts[HOST], ":", parts[PORT]);
	address->target = join(parts[PATH], "?", parts[QUERY]);
	if (parts[USER])
		address->login = join(parts[USER], ":", parts[PASSWORD] ?: "");

	return address->host && address->authority && address->target ? NULL : "out of memory";
}

/* Of these libcurl says no more than "Bad query". */
static const char *explain(CURLUcode code)
{
	return code == CURLUE_BAD_PATH || code == CURLUE_BAD_QUERY
		       ? "the URL has a space or a control character in it; see UrlEncode"
		       : curl_url_strerror(code);
}

const char *stream_address_parse(struct stream_address *address, const char *url)
{
	static const struct {
		CURLUPart part;
		unsigned int flags;
	} wanted[PARTS] = {
		[HOST] = {CURLUPART_HOST, 0},
		[PORT] = {CURLUPART_PORT, 0},
		[PATH] = {CURLUPART_PATH, CURLU_URLENCODE},
		[QUERY] = {CURLUPART_QUERY, CURLU_URLENCODE},
		[USER] = {CURLUPART_USER, CURLU_URLDECODE},
		[PASSWORD] = {CURLUPART_PASSWORD, CURLU_URLDECODE},
	};
	char *parts[PARTS] = {0};

	*address = (struct stream_address){.secure = starts_with(url, "wss://")};
	if (!address->secure && !starts_with(url, "ws://"))
		return "the URL must start with ws:// or wss://";

	CURLU *parsed = curl_url();
	CURLUcode code = parsed ? curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME)
				: CURLUE_OUT_OF_MEMORY;

	code = code ?: http_url_encode_host(parsed);
	for (int i = 0; i < PARTS && code == CURLUE_OK; i++)
		curl_url_get(parsed, wanted[i].part, &parts[i], wanted[i].flags);

	const char *fault = code == CURLUE_OK ? assemble(address, parts) : explain(code);

	for (int i = 0; i < PARTS; i++)
		curl_free(parts[i]);
	curl_url_cleanup(parsed);
	return fault;
}

void stream_address_free(struct stream_address *address)
{
	free(address->host);
	free(address->authority);
	free(address->target);
	free(address->login);
}
