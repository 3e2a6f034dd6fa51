#include <criterion/criterion.h>

#include "control/stream/address.h"
#include "control/stream/interpret.h"
#include "control/stream/websocket.h"
#include "tests/harness/spell.h"

static const char *seen;
static struct bytes out;

static void on_message(struct websocket *websocket, const char *text, size_t length)
{
	(void)websocket;
	seen = spell("%s<%.*s>", seen, (int)length, text);
}

static void on_closed(struct websocket *websocket, uint16_t code, const char *reason)
{
	(void)websocket;
	seen = spell("%s[%u %s]", seen, code, reason);
}

/* Gives the fault, or "". */
static const char *feed(const char *bytes, size_t length, size_t step)
{
	static const struct websocket_user user = {on_message, on_closed};
	struct websocket websocket = {.user = &user, .out = &out};
	const char *fault = NULL;

	seen = "";
	out.length = 0;
	for (size_t at = 0; at < length && !fault; at += step)
		fault = websocket_read(&websocket, bytes + at,
				       length - at < step ? length - at : step);
	websocket_fini(&websocket);
	return fault ?: "";
}

#define FEED(bytes, step) feed(bytes, sizeof(bytes) - 1, step)

Test(websocket, messages_are_the_same_however_the_bytes_are_cut)
{
	for (size_t step = 1; step < 40; step++) {
		assert_text(FEED("\x81\x02hi\x01\x02go\x89\x01p\x00\x00\x80\x02od\x82\x00\x8a\x00"
				 "\x88\x05\x03\xf4why\x81\x01z",
				 step),
			    "");
		assert_text(seen, "<hi><good><>[1012 why]");

		/* A pong and a close, each with its mask. */
		assert_number(out.length, 7 + 8);
		cr_assert(memcmp(out.at, "\x8a\x81", 2) == 0 && (out.at[2] ^ out.at[6]) == 'p');
		cr_assert(memcmp(out.at + 7, "\x88\x82", 2) == 0);
	}
}

Test(websocket, frames_that_break_the_protocol_or_the_limit_are_refused)
{
	assert_has(FEED("\x80\x01z", 9), "protocol");
	assert_has(FEED("\x01\x01z\x81\x01z", 9), "protocol");
	assert_has(FEED("\xc1\x01z", 9), "protocol");
	assert_has(FEED("\x83\x01z", 9), "protocol");
	assert_has(FEED("\x8b\x00", 9), "protocol");
	assert_has(FEED("\x88\x01z", 9), "protocol");
	assert_has(FEED("\x89\x7e\x01\x00z", 9), "protocol");
	assert_has(FEED("\x81\x81mmmmz", 9), "protocol");
	assert_has(FEED("\x81\x7f\0\0\0\0\0\x40\0\x01z", 99), "over 4 MiB");
	assert_has(FEED("\x01\x01z\x80\x7f\0\0\0\0\0\x40\0\0z", 99), "over 4 MiB");
}

static size_t speech_bytes;

static void count_speech(struct interpreter *interpreter, const uint8_t *speech, size_t length)
{
	(void)interpreter;
	(void)speech;
	speech_bytes += length;
}

static void drop_mark(struct interpreter *interpreter, const char *name)
{
	(void)interpreter;
	(void)name;
}

/* In a block of its own size, so that a sanitizer sees any read beyond it. */
static void interpret_copy(struct websocket *websocket, const char *text, size_t length)
{
	static const struct interpreter_user user = {.media = count_speech, .mark = drop_mark};
	static struct interpreter interpreter = {.user = &user};
	char *copy = malloc(length ?: 1);

	(void)websocket;
	speech_bytes = 0;
	interpret(&interpreter, memcpy(copy, text, length), length);
	free(copy);
	cr_assert(speech_bytes <= length * 3 / 4);
}

Test(websocket, spoilt_frames_and_messages_give_no_more_audio_than_they_hold)
{
	static const struct websocket_user user = {interpret_copy, on_closed};
	static const char sound[] =
		"\x81\x37{\"event\":\"media\",\"media\":{\"payload\":\"AP8\\u002BA\\/8=\"}} "
		"\x01\x10{\"event\":\"mark\",\x89\x01p\x80\x14\"mark\":{\"name\":\"m\"}}";
	static const char telling[] = "\"\\u=:{}\x81\x7e\x7f\x02";
	unsigned int seed = 1;

	for (int round = 0; round < 20000; round++) {
		struct websocket websocket = {.user = &user, .out = &out};
		char bytes[sizeof(sound)];

		memcpy(bytes, sound, sizeof(sound));
		for (int i = rand_r(&seed) % 4; i > 0; i--)
			bytes[rand_r(&seed) % sizeof(bytes)] =
				(char)(round % 2 ? rand_r(&seed)
						 : telling[rand_r(&seed) % sizeof(telling)]);

		seen = "";
		out.length = 0;
		websocket_read(&websocket, bytes, sizeof(bytes) - 1);
		websocket_fini(&websocket);
	}
}

static const char *parts_of(const char *url)
{
	struct stream_address address;
	const char *fault = stream_address_parse(&address, url);
	const char *text =
		fault
			?: spell("%s %u %s %s %s", address.host, address.port, address.authority,
				 address.target, address.login ?: "-");

	stream_address_free(&address);
	return text;
}

Test(websocket, a_url_gives_its_parts)
{
	assert_text(parts_of("WSS://bot.example"), "bot.example 443 bot.example / -");
	assert_text(parts_of("ws://a:b%40c@[::1]:81/x/é?k=%20v&l=1#f"),
		    "::1 81 [::1]:81 /x/%c3%a9?k=%20v&l=1 a:b@c");
	assert_text(parts_of("ws://bücher.test:81"),
		    "xn--bcher-kva.test 81 xn--bcher-kva.test:81 / -");
	assert_has(parts_of("https://bot.example"), "must start with ws://");
	assert_has(parts_of("ws://bot.example:99999"), "Port");
	assert_has(parts_of("ws://bot.example/a\r\nB: c"), "has a space");
}
