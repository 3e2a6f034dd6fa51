#include "control/transport/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "dataplane/sip/uri.h"

static const char *last_reason(void)
{
	unsigned long error = ERR_peek_error();

	if (ERR_SYSTEM_ERROR(error))
		return strerror(ERR_GET_REASON(error));
	return ERR_reason_error_string(error) ?: "unknown error";
}

/* OpenSSL would otherwise ask on the terminal. */
static int refuse_password(char *password, int size, int writing, void *asked)
{
	(void)password;
	(void)size;
	(void)writing;
	if (asked)
		*(bool *)asked = true;
	return -1;
}

static SSL_CTX *new_context(void)
{
	SSL_CTX *context = SSL_CTX_new(TLS_method());

	if (!context)
		return NULL;

	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);

	/* Connections last, so resuming would save little; and SIP frames its own messages. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
					     SSL_OP_CIPHER_SERVER_PREFERENCE |
					     SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
					  SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_default_passwd_cb(context, refuse_password);
	return context;
}

static bool load_key(SSL_CTX *context, const struct config_tls *config, FILE *errors)
{
	const struct config_file *file = &config->key;
	BIO *in = BIO_new_file(file->path, "r");
	bool encrypted = false;
	EVP_PKEY *key = in ? PEM_read_bio_PrivateKey(in, NULL, refuse_password, &encrypted) : NULL;
	bool good = key && X509_check_private_key(SSL_CTX_get0_certificate(context), key) &&
		    SSL_CTX_use_PrivateKey(context, key);

	if (!in)
		config_report(errors, file->place, "key %s cannot be read: %s", file->path,
			      last_reason());
	else if (encrypted)
		config_report(errors, file->place,
			      "key %s is encrypted; 'openssl pkey -in %s' gives it in the clear",
			      file->path, file->path);
	else if (!key)
		config_report(errors, file->place, "%s holds no private key in PEM form",
			      file->path);
	else if (!good)
		config_report(errors, file->place, "key %s does not belong to certificate %s",
			      file->path, config->certificate.path);

	EVP_PKEY_free(key);
	BIO_free(in);
	return good;
}

static bool load_identity(SSL_CTX *context, const struct config_tls *config, FILE *errors)
{
	const struct config_file *file = &config->certificate;

	ERR_clear_error();
	if (SSL_CTX_use_certificate_chain_file(context, file->path))
		return load_key(context, config, errors);

	config_report(errors, file->place, "%s holds no usable certificate in PEM form (%s)",
		      file->path, last_reason());
	return false;
}

static bool load_authorities(SSL_CTX *context, const struct config_file *file, FILE *errors)
{
	ERR_clear_error();
	if (!file->path)
		return SSL_CTX_set_default_verify_paths(context);

	/* Whatever is listed is trusted, be it a root, an intermediate or the peer's own. */
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
	if (SSL_CTX_load_verify_file(context, file->path))
		return true;

	config_report(errors, file->place, "%s holds no usable certificates in PEM form (%s)",
		      file->path, last_reason());
	return false;
}

int tls_load(SSL_CTX **context, const struct config_tls *config, FILE *errors)
{
	bool has_identity = config->certificate.path && config->key.path;

	*context = NULL;
	if (!has_identity && !config->authorities.path)
		return 0;

	SSL_CTX *fresh = new_context();

	if (!fresh) {
		config_report(errors, NULL, "OpenSSL cannot start (%s)", last_reason());
		return -ENOMEM;
	}

	bool good = !has_identity || load_identity(fresh, config, errors);

	if (!load_authorities(fresh, &config->authorities, errors) || !good) {
		SSL_CTX_free(fresh);
		return -EINVAL;
	}

	if (config->verify_clients)
		SSL_CTX_set_verify(fresh, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
	*context = fresh;
	return 0;
}

SSL_CTX *tls_default_context(void)
{
	SSL_CTX *context = new_context();

	if (context)
		SSL_CTX_set_default_verify_paths(context);
	return context;
}

SSL_CTX *tls_client_context(X509_STORE *authorities)
{
	SSL_CTX *context = authorities ? new_context() : NULL;

	if (context)
		SSL_CTX_set_cert_store(context, authorities);
	else
		X509_STORE_free(authorities);
	return context;
}

static SSL *new_session(SSL_CTX *context, int socket)
{
	SSL *session = context ? SSL_new(context) : NULL;

	if (session && SSL_set_fd(session, socket))
		return session;

	SSL_free(session);
	return NULL;
}

SSL *tls_accept(SSL_CTX *context, int socket)
{
	SSL *session = new_session(context, socket);

	if (session)
		SSL_set_accept_state(session);
	return session;
}

/* RFC 5922 7.1 and 7.2: a `sip` URI with no user names a domain, whatever follows its host. */
static bool names_domain(const ASN1_IA5STRING *uri, const char *domain)
{
	struct sip_text rest = {(const char *)ASN1_STRING_get0_data(uri), ASN1_STRING_length(uri)};

	return !memchr(rest.at, '@', rest.length) && !memchr(rest.at, '\0', rest.length) &&
	       sip_text_is(sip_text_cut(&rest, ':'), "sip") &&
	       sip_text_is(sip_uri_host(rest), domain);
}

static bool has_uri_of(const X509 *certificate, const char *domain)
{
	GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
	bool found = false;

	for (int i = 0; i < sk_GENERAL_NAME_num(names) && !found; i++) {
		const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);

		found = name->type == GEN_URI &&
			names_domain(name->d.uniformResourceIdentifier, domain);
	}

	GENERAL_NAMES_free(names);
	return found;
}

static int review(int good, X509_STORE_CTX *store)
{
	SSL *session = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());

	if (good || X509_STORE_CTX_get_error(store) != X509_V_ERR_HOSTNAME_MISMATCH ||
	    !has_uri_of(X509_STORE_CTX_get0_cert(store), SSL_get_app_data(session)))
		return good;

	X509_STORE_CTX_set_error(store, X509_V_OK);
	return true;
}

static bool expect_name(SSL *session, const char *name)
{
	X509_VERIFY_PARAM *checks = SSL_get0_param(session);

	if (X509_VERIFY_PARAM_set1_ip_asc(checks, name))
		return true;

	/* To OpenSSL, no name means no check, and a leading dot any name in that domain. */
	X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return name[0] != '\0' && name[0] != '.' && X509_VERIFY_PARAM_set1_host(checks, name, 0) &&
	       SSL_set_tlsext_host_name(session, name);
}

SSL *tls_connect(SSL_CTX *context, int socket, const char *name, bool verify)
{
	SSL *session = new_session(context, socket);

	if (!session || !expect_name(session, name)) {
		SSL_free(session);
		return NULL;
	}

	SSL_set_verify(session, verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
	SSL_set_connect_state(session);
	return session;
}

SSL *tls_connect_sip(SSL_CTX *context, int socket, const char *name, bool verify)
{
	SSL *session = tls_connect(context, socket, name, verify);

	if (!session || !SSL_set_app_data(session, name)) {
		SSL_free(session);
		return NULL;
	}

	SSL_set_verify(session, SSL_get_verify_mode(session), review);
	return session;
}

bool tls_refused_certificate(const SSL *session)
{
	return (SSL_get_verify_mode(session) & SSL_VERIFY_PEER) &&
	       SSL_get_verify_result(session) != X509_V_OK;
}

const char *tls_failure(const SSL *session)
{
	return tls_refused_certificate(session)
		       ? X509_verify_cert_error_string(SSL_get_verify_result(session))
		       : last_reason();
}
