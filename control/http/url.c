#include "control/http/url.h"

#include <locale.h>
#include <pthread.h>

/* libcurl reads a name in the locale's encoding, and the process's is ASCII. */
static locale_t utf8;

static void load_locale(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

CURLUcode http_url_encode_host(CURLU *url)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *host = NULL;

	pthread_once(&once, load_locale);

	locale_t usual = uselocale(utf8);
	CURLUcode code = curl_url_get(url, CURLUPART_HOST, &host, CURLU_PUNYCODE);

	uselocale(usual);
	if (code == CURLUE_OK)
		code = curl_url_set(url, CURLUPART_HOST, host, 0);
	curl_free(host);

	/* Which is what 7.88 says of any name that it cannot encode. */
	return code == CURLUE_OUT_OF_MEMORY ? CURLUE_BAD_HOSTNAME : code;
}
