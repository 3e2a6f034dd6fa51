/* A site's certificates, and TLS sessions that use them. */
#pragma once

#include <openssl/ssl.h>

#include "control/config/config.h"

/* Prints every error. `*context` is NULL if the site names no file, which spares OpenSSL's set-up.
 */
int tls_load(SSL_CTX **context, const struct config_tls *config, FILE *errors);

/* For a site that names no file. Like the next four, NULL if it fails. */
SSL_CTX *tls_default_context(void);

/* With no certificate of its own. It takes over `authorities`, which may be NULL. */
SSL_CTX *tls_client_context(X509_STORE *authorities);

SSL *tls_accept(SSL_CTX *context, int socket);

/* `name` is a domain or an address. */
SSL *tls_connect(SSL_CTX *context, int socket, const char *name, bool verify);

/* Likewise, but a sip: URI may prove the name too, which must outlive the session. */
SSL *tls_connect_sip(SSL_CTX *context, int socket, const char *name, bool verify);

/* After an operation has given SSL_ERROR_SSL. */
bool tls_refused_certificate(const SSL *session);
const char *tls_failure(const SSL *session);
