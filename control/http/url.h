/* What libcurl's URLs need before a host can be looked up. */
#pragma once

#include <curl/curl.h>

/* Turns a host name in UTF-8 into the ASCII that DNS, TLS and the Host header carry. */
CURLUcode http_url_encode_host(CURLU *url);
