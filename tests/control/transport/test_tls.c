/* Which names a server's certificate proves (RFC 5922 7). */
#include <criterion/criterion.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/transport/tls.h"

#define HANDSHAKE_ROUNDS 8

typedef SSL *connector(SSL_CTX *context, int socket, const char *name, bool verify);

static X509 *certify(EVP_PKEY *key, const char *subjects)
{
	X509 *certificate = X509_new();
	X509_EXTENSION *names = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, subjects);

	X509_set_version(certificate, X509_VERSION_3);
	X509_gmtime_adj(X509_getm_notBefore(certificate), -86400);
	X509_gmtime_adj(X509_getm_notAfter(certificate), 86400);
	X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
				   (const unsigned char *)"test", -1, -1, 0);
	X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
	X509_set_pubkey(certificate, key);
	X509_add_ext(certificate, names, -1);
	X509_EXTENSION_free(names);
	cr_assert(X509_sign(certificate, key, EVP_sha256()));
	return certificate;
}

static bool shake_hands(SSL_CTX *ours, SSL_CTX *theirs, connector *open_session)
{
	int ends[2];
	bool done = false;

	cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);

	SSL *client = open_session(ours, ends[0], "carrier.test", true);
	SSL *server = tls_accept(theirs, ends[1]);

	for (int round = 0; round < HANDSHAKE_ROUNDS && !done; round++) {
		SSL_do_handshake(client);
		done = SSL_do_handshake(server) == 1;
	}
	cr_assert_neq(done, tls_refused_certificate(client));

	SSL_free(client);
	SSL_free(server);
	close(ends[0]);
	close(ends[1]);
	return done;
}

/* Whether a trusted server with those names is taken for carrier.test. */
static bool is_accepted(const char *subjects, connector *open_session)
{
	EVP_PKEY *key = EVP_EC_gen("P-256");
	X509 *certificate = certify(key, subjects);
	X509_STORE *authorities = X509_STORE_new();
	SSL_CTX *theirs = SSL_CTX_new(TLS_method());

	X509_STORE_add_cert(authorities, certificate);
	SSL_CTX_use_certificate(theirs, certificate);
	SSL_CTX_use_PrivateKey(theirs, key);

	SSL_CTX *ours = tls_client_context(authorities);
	bool accepted = shake_hands(ours, theirs, open_session);

	SSL_CTX_free(ours);
	SSL_CTX_free(theirs);
	X509_free(certificate);
	EVP_PKEY_free(key);
	return accepted;
}

Test(tls, sip_uri_proves_its_host_unless_it_has_a_user)
{
	cr_assert(is_accepted("URI:sip:carrier.test", tls_connect_sip));
	cr_assert(is_accepted("URI:SIP:Carrier.test:5061;transport=tls", tls_connect_sip));
	cr_assert_not(is_accepted("URI:sip:ann@carrier.test", tls_connect_sip));
	cr_assert_not(is_accepted("URI:sip:carrier.test;x@other.test", tls_connect_sip));
	cr_assert_not(is_accepted("URI:sip:carrier.test.other.test", tls_connect_sip));
	cr_assert_not(is_accepted("URI:sips:carrier.test", tls_connect_sip));
}

Test(tls, sip_uri_proves_no_web_server)
{
	cr_assert(is_accepted("DNS:carrier.test", tls_connect));
	cr_assert_not(is_accepted("URI:sip:carrier.test", tls_connect));
}
