#include "control/http/trust.h"

#include <errno.h>
#include <openssl/err.h>

X509_STORE *http_trust_load(const struct config_file *authorities, FILE *errors)
{
	X509_STORE *store = X509_STORE_new();

	/* Whatever is listed is trusted: a root, an intermediate or the server's own. */
	if (!store || !X509_STORE_set_default_paths(store) ||
	    !X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN))
		config_report(errors, NULL, "OpenSSL cannot load the system's certificates");
	else if (authorities->path && !X509_STORE_load_file(store, authorities->path))
		config_report(errors, authorities->place,
			      "%s holds no usable certificates in PEM form", authorities->path);
	else
		return store;

	ERR_clear_error();
	X509_STORE_free(store);
	return NULL;
}

int http_trust_check(const struct config_file *authorities, FILE *errors)
{
	if (!authorities->path)
		return 0;

	X509_STORE *store = http_trust_load(authorities, errors);
	int error = store ? 0 : -EINVAL;

	X509_STORE_free(store);
	return error;
}
