/* Which answers open a WebSocket (RFC 6455 4.1). */
#include <criterion/criterion.h>

#include "control/stream/handshake.h"
#include "tests/harness/spell.h"

#define UPGRADED "Upgrade: websocket\r\nConnection: Upgrade\r\n"

/* Or "" if it is open. */
static const char *fault_of(const char *offered, const char *headers)
{
	struct handshake handshake = {.accept = "key", .protocols = offered};
	const char *answer =
		spell("HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: key\r\n%s\r\n", headers);

	handshake_read(&handshake, answer, strlen(answer));
	handshake_free(&handshake);
	return spell("%s", handshake.fault);
}

Test(handshake, connection_must_list_the_upgrade)
{
	assert_text(fault_of(NULL, UPGRADED), "");
	assert_text(fault_of(NULL, "upgrade: WebSocket\r\nconnection: keep-alive, upgrade\r\n"),
		    "");
	assert_has(fault_of(NULL, "Upgrade: websocket\r\n"), "does not open");
	assert_has(fault_of(NULL, "Connection: close\r\nUpgrade: websocket\r\n"), "does not open");
}

Test(handshake, server_may_choose_only_what_was_offered)
{
	assert_text(fault_of("a, audio", UPGRADED "Sec-WebSocket-Protocol: audio\r\n"), "");
	assert_text(fault_of("audio", UPGRADED), "");
	assert_has(fault_of("audio2", UPGRADED "Sec-WebSocket-Protocol: audio\r\n"), "subprotocol");
	assert_has(fault_of(NULL, UPGRADED "Sec-WebSocket-Protocol: audio\r\n"), "subprotocol");
	assert_has(fault_of(NULL, UPGRADED "Sec-WebSocket-Extensions: permessage-deflate\r\n"),
		   "extension");
}
