#include "dataplane/sip/sdp.h"

#include <errno.h>
#include <sys/param.h>

#include "dataplane/sip/arena.h"

#define PAYLOAD_TYPES 128
#define DYNAMIC_TYPES 96
#define EVENTS "telephone-event"

/* Of the formats of one stream. */
#define FORMATS_MAX 400

#define TIMING_BYTES_MAX 41 /* two numbers of 64 bits */
#define RATE_BYTES_MAX 16 /* of "48000/2" */

static const char *const direction_names[] = {
	[SDP_INACTIVE] = "inactive",
	[SDP_SENDS] = "sendonly",
	[SDP_RECEIVES] = "recvonly",
	[SDP_BOTH] = "sendrecv",
};

static const struct codec events[] = {
	{.name = EVENTS,
	 .channels = "",
	 .parameters = "0-15",
	 .payload_type = 101,
	 .ticks_per_ms = 8},
	{.name = EVENTS,
	 .channels = "",
	 .parameters = "0-15",
	 .payload_type = 102,
	 .ticks_per_ms = 48},
};

/* An m= line. */
struct media {
	struct sip_text kind;
	int64_t port;
	struct sip_text protocol;
	struct sip_text first_format;
	uint8_t types[FORMATS_MAX]; /* those of its formats that are RTP's */
	unsigned int type_count;
};

/* What the lines after it say. They override the session's, which come before any m= line. */
struct attributes {
	const char *encodings[PAYLOAD_TYPES]; /* "PCMA/8000", up to the end of its line */
	enum sdp_direction direction;
	int64_t ptime_ms;
	int64_t max_ptime_ms;
	struct sip_text address;
	struct sip_text rtcp;
	struct sip_text timing;
	bool rtcp_mux;
};

static bool is_payload_type(int64_t number)
{
	return number >= 0 && number < PAYLOAD_TYPES;
}

static bool read_media(struct media *media, struct sip_text line)
{
	media->kind = sip_text_word(&line);

	struct sip_text ports = sip_text_word(&line);

	media->port = sip_text_whole_number(sip_text_cut(&ports, '/'));
	media->protocol = sip_text_word(&line);
	media->first_format = sip_text_of("0");
	media->type_count = 0;

	for (unsigned int i = 0; line.length > 0; i++) {
		struct sip_text format = sip_text_word(&line);
		int64_t type = sip_text_whole_number(format);

		if (i == FORMATS_MAX)
			return false;
		if (i == 0)
			media->first_format = format;
		if (is_payload_type(type))
			media->types[media->type_count++] = type;
	}
	return media->protocol.length > 0;
}

static void read_attribute(struct attributes *attributes, struct sip_text name,
			   struct sip_text value)
{
	if (sip_text_is(name, "rtpmap")) {
		int64_t type = sip_text_number(&value);

		if (is_payload_type(type))
			attributes->encodings[type] = sip_text_trim(value).at;
	} else if (sip_text_is(name, "ptime")) {
		attributes->ptime_ms = sip_text_number(&value);
	} else if (sip_text_is(name, "maxptime")) {
		attributes->max_ptime_ms = sip_text_number(&value);
	} else if (sip_text_is(name, "rtcp")) {
		attributes->rtcp = value;
	} else if (sip_text_is(name, "rtcp-mux")) {
		attributes->rtcp_mux = true;
	}

	for (int direction = SDP_INACTIVE; direction <= SDP_BOTH; direction++)
		if (sip_text_is(name, direction_names[direction]))
			attributes->direction = direction;
}

/* The first key of a stream that is in one of the suites. */
struct key_search {
	uint8_t suites;
	bool found;
	struct sdes *key;
};

static void read_key(struct key_search *search, struct sip_text value)
{
	search->found = search->found || (sdes_read(search->key, sip_arena_string(value)) == 0 &&
					  (search->suites & 1 << search->key->master.suite));
}

/*
 * Takes lines off the text up to the next m= line, and gives that one's value, if any. Equipment
 * sends them out of order, blank or unended, and leaves some out, so none of that is checked.
 */
static struct sip_text read_section(struct sip_text *text, struct attributes *attributes,
				    struct key_search *search)
{
	bool addressed = false;

	while (text->length > 0) {
		struct sip_text line = sip_text_cut(text, '\n');

		if (line.length <= 2 || line.at[1] != '=')
			continue;

		struct sip_text value = {line.at + 2, line.length - 2};

		if (line.at[0] == 'm')
			return value;

		if (line.at[0] == 'a') {
			struct sip_text name = sip_text_cut(&value, ':');

			if (sip_text_is(name, "crypto"))
				read_key(search, value);
			else
				read_attribute(attributes, name, sip_text_trim(value));
		} else if (line.at[0] == 't') {
			attributes->timing = value;
		} else if (line.at[0] == 'c' && !addressed) {
			/* "IN IP4 192.0.2.1", and for multicast a slash and more. */
			sip_text_word(&value);
			sip_text_word(&value);
			attributes->address = sip_text_cut(&value, '/');
			addressed = true;
		}
	}
	return (struct sip_text){0};
}

static bool starts_with(const char *encoding, const char *name)
{
	return (encoding[0] | 0x20) == (name[0] | 0x20) &&
	       strncasecmp(encoding, name, strlen(name)) == 0;
}

static bool is_encoding(const char *encoding, const char *name, unsigned int ticks_per_ms,
			bool stereo)
{
	if (!encoding || !starts_with(encoding, name) || encoding[strlen(name)] != '/')
		return false;

	const char *rate = encoding + strlen(name) + 1;
	struct sip_text rest = {rate, strnlen(rate, RATE_BYTES_MAX)};

	if (sip_text_number(&rest) != ticks_per_ms * 1000LL)
		return false;
	if (rest.at[0] != '/' || stereo)
		return true;

	sip_text_cut(&rest, '/');
	return sip_text_number(&rest) == 1;
}

static int codec_of(const struct attributes *attributes, const struct codec_list *allowed, int type)
{
	const char *encoding = attributes->encodings[type];

	for (const uint8_t *id = allowed->ids; id < allowed->ids + allowed->count; id++) {
		const struct codec *codec = &codecs[*id];

		/* Equipment spells these in many ways: G729a, G722/16000. */
		bool is_static =
			type == codec->payload_type && type < DYNAMIC_TYPES &&
			(!encoding || (!codec_is_g711(*id) && starts_with(encoding, codec->name)));

		if (codec_is_built(*id) &&
		    (is_static ||
		     is_encoding(encoding, codec->name, codec->ticks_per_ms, codec->channels[0])))
			return *id;
	}
	return -ENOENT;
}

/* At the codec's own rate, or failing that at 8 kHz. */
static void choose_events(struct sdp_audio *audio, const struct media *media,
			  const struct attributes *attributes)
{
	const uint8_t rates[] = {codecs[audio->codec].ticks_per_ms, 8};

	audio->event_type = SDP_NO_EVENTS;
	for (size_t i = 0; i < sizeof(rates); i++) {
		for (const uint8_t *type = media->types; type < media->types + media->type_count;
		     type++) {
			if (is_encoding(attributes->encodings[*type], EVENTS, rates[i], false)) {
				audio->event_type = *type;
				audio->event_ticks_per_ms = rates[i];
				return;
			}
		}
	}
}

static bool choose_codec(struct sdp_audio *audio, const struct media *media,
			 const struct attributes *attributes, const struct sdp_terms *terms)
{
	bool found = false;

	for (const uint8_t *type = media->types; type < media->types + media->type_count; type++) {
		int codec = codec_of(attributes, terms->allowed, *type);

		if (codec < 0 || (found && codec != (int)terms->preferred))
			continue;

		audio->codec = codec;
		audio->payload_type = *type;
		found = true;
		if (codec == (int)terms->preferred || terms->preferred == CODEC_COUNT)
			break;
	}
	return found;
}

static uint8_t choose_ptime(const struct attributes *attributes)
{
	int64_t ptime_ms = attributes->ptime_ms > 0 ? attributes->ptime_ms : SDP_DEFAULT_PTIME_MS;

	if (attributes->max_ptime_ms > 0)
		ptime_ms = MIN(ptime_ms, attributes->max_ptime_ms);
	ptime_ms = MIN(ptime_ms, SDP_PTIME_MAX_MS);
	return MAX(ptime_ms - ptime_ms % SDP_PTIME_STEP_MS, SDP_PTIME_STEP_MS);
}

/* RTP/AVP with a key is best effort (RFC 8643). */
static bool read_security(struct sdp_description *description, const struct media *media,
			  bool keyed, struct sdp_security terms)
{
	description->savp = sip_text_is(media->protocol, "RTP/SAVP");
	description->keyed = keyed;
	if (!description->savp && !sip_text_is(media->protocol, "RTP/AVP"))
		return false;
	return keyed || (!description->savp && !terms.required);
}

/* RFC 3605: "53020", or "53020 IN IP4 192.0.2.1". With none, it is the next port. */
static struct net_endpoint rtcp_endpoint(struct sip_text value, struct net_endpoint rtp)
{
	struct net_endpoint rtcp = {rtp.address, rtp.port + 1};
	int64_t port = sip_text_number(&value);
	struct net_address address;

	if (port <= 0 || port > UINT16_MAX)
		return rtcp;

	sip_text_word(&value);
	sip_text_word(&value);
	rtcp.port = port;
	if (net_address_parse(&address, sip_arena_string(value)) == 0 &&
	    !net_address_is_none(&address) && net_address_same_family(&address, &rtp.address))
		rtcp.address = address;
	return rtcp;
}

static uint32_t bit_of(const struct codec *codec)
{
	return codec->payload_type >= DYNAMIC_TYPES ? 1U << (codec->payload_type - DYNAMIC_TYPES)
						    : 0;
}

static uint32_t bit_if_taken(const struct attributes *attributes, const struct codec *codec)
{
	const char *encoding = attributes->encodings[codec->payload_type];

	return encoding && !is_encoding(encoding, codec->name, codec->ticks_per_ms,
					codec->channels[0])
		       ? bit_of(codec)
		       : 0;
}

static bool read_audio(struct sdp_description *description, const struct media *media,
		       const struct attributes *attributes, const struct sdp_terms *terms)
{
	struct net_endpoint *endpoint = &description->endpoint;

	if (!sip_text_is(media->kind, "audio") || attributes->address.length == 0 ||
	    media->port <= 0 || media->port > UINT16_MAX ||
	    !choose_codec(&description->audio, media, attributes, terms))
		return false;

	choose_events(&description->audio, media, attributes);
	description->audio.ptime_ms = choose_ptime(attributes);
	description->audio.direction = attributes->direction;
	description->taken_types = bit_if_taken(attributes, &codecs[CODEC_OPUS]) |
				   bit_if_taken(attributes, &events[0]) |
				   bit_if_taken(attributes, &events[1]);

	endpoint->port = media->port;
	if (net_address_parse(&endpoint->address, sip_arena_string(attributes->address)) < 0)
		endpoint->address = (struct net_address){{0}};
	else if (net_address_is_none(&endpoint->address))
		description->audio.direction &= ~SDP_RECEIVES; /* RFC 3264 8.4 */

	description->rtcp = rtcp_endpoint(attributes->rtcp, *endpoint);
	description->rtcp_mux = attributes->rtcp_mux;
	return true;
}

/* RFC 3264 6: port 0, and at least one format. */
static void put_refusal(struct sip_writer *out, const struct media *media)
{
	sip_put(out, "m=");
	sip_put_text(out, media->kind);
	sip_put(out, " 0 ");
	sip_put_text(out, media->protocol);
	sip_put(out, " ");
	sip_put_text(out, media->first_format);
	sip_put(out, "\r\n");
}

/* RFC 3264 6: an answer has its offer's. The usual one is not worth keeping. */
static void put_timing(struct sip_writer *out, struct sip_text value)
{
	if (value.length > TIMING_BYTES_MAX || sip_text_is(value, "0 0"))
		return;

	struct sip_text start = sip_text_word(&value);

	if (sip_text_whole_number(start) < 0 || sip_text_whole_number(value) < 0)
		return;

	sip_put(out, "t=");
	sip_put_text(out, start);
	sip_put(out, " ");
	sip_put_text(out, value);
	sip_put(out, "\r\n");
}

const struct codec_list *sdp_codecs(const struct codec_list *named)
{
	static const struct codec_list all = {
		{CODEC_PCMA, CODEC_PCMU, CODEC_G722, CODEC_OPUS, CODEC_G729}, CODEC_COUNT};

	return named->count > 0 ? named : &all;
}

int sdp_read(struct sdp_description *description, const char *text, const struct sdp_terms *terms)
{
	char *refusals = sip_arena_alloc(SDP_MAX / 2);
	struct sip_writer others = {refusals, refusals, refusals + SDP_MAX / 2, false};
	struct sip_text rest = sip_text_trim(sip_text_of(text));
	struct attributes session = {
		.direction = SDP_BOTH, .rtcp = sip_text_of(""), .timing = sip_text_of("")};
	struct key_search no_search = {.found = true};
	bool found = false;

	if (strncmp(rest.at, "v=", 2) != 0)
		return -EBADMSG;

	struct sip_text line = read_section(&rest, &session, &no_search);

	put_timing(&others, session.timing);
	while (line.at) {
		struct key_search search = {terms->security.suites, found, &description->crypto};
		struct attributes attributes = session;
		struct media media;

		if (!read_media(&media, line))
			return -EBADMSG;

		line = read_section(&rest, &attributes, &search);
		if (!found && read_security(description, &media, search.found, terms->security) &&
		    read_audio(description, &media, &attributes, terms)) {
			description->position = sip_written(&others).length;
			found = true;
		} else {
			put_refusal(&others, &media);
		}
	}

	description->others = sip_written(&others);
	return found && !others.overflowed ? 0 : -ENOTSUP;
}

struct format {
	uint8_t type;
	const struct codec *codec;
};

struct formats {
	struct format items[CODEC_COUNT + 2];
	unsigned int count;
	struct sdp_types types;
};

/* Unless it is there already, or the peer has given its number to another. */
static void add_format(struct formats *formats, uint8_t *listed, const struct codec *codec,
		       uint8_t type)
{
	if (*listed != SDP_NO_EVENTS)
		return;

	for (unsigned int i = 0; i < formats->count; i++)
		if (formats->items[i].type == type)
			return;

	*listed = type;
	formats->items[formats->count++] = (struct format){type, codec};
}

/* One that has not been agreed. A number keeps its meaning for the whole call (RFC 3264 8.3.2). */
static void offer_format(const struct sdp_session *session, struct formats *formats,
			 uint8_t *listed, const struct codec *codec)
{
	if (!(session->taken_types & bit_of(codec)))
		add_format(formats, listed, codec, codec->payload_type);
}

static void list_formats(const struct sdp_session *session, struct formats *formats)
{
	const struct sdp_audio *audio = &session->audio;
	const struct codec_list *more = session->more_codecs;
	struct sdp_types *types = &formats->types;
	bool wide = audio->event_ticks_per_ms != 8;

	formats->count = 0;
	*types = SDP_NO_TYPES;
	add_format(formats, &types->codecs[audio->codec], &codecs[audio->codec],
		   audio->payload_type);
	for (unsigned int i = 0; more && i < more->count; i++)
		if (codec_is_built(more->ids[i]) &&
		    codecs[more->ids[i]].payload_type != audio->event_type)
			offer_format(session, formats, &types->codecs[more->ids[i]],
				     &codecs[more->ids[i]]);

	if (audio->event_type != SDP_NO_EVENTS)
		add_format(formats, &types->events[wide], &events[wide], audio->event_type);
	if (more)
		offer_format(session, formats, &types->events[0], &events[0]);
	if (more && types->codecs[CODEC_OPUS] != SDP_NO_EVENTS)
		offer_format(session, formats, &types->events[1], &events[1]);
}

static void put_format(struct sip_writer *out, const struct format *format)
{
	sip_put(out, "\r\na=rtpmap:");
	sip_put_number(out, format->type);
	sip_put(out, " ");
	sip_put(out, format->codec->name);
	sip_put(out, "/");
	sip_put_number(out, format->codec->ticks_per_ms * 1000ULL);
	sip_put(out, format->codec->channels);
	if (!format->codec->parameters)
		return;

	sip_put(out, "\r\na=fmtp:");
	sip_put_number(out, format->type);
	sip_put(out, " ");
	sip_put(out, format->codec->parameters);
}

static void put_audio(struct sip_writer *out, const struct sdp_session *session,
		      const struct formats *formats)
{
	sip_put(out, "m=audio ");
	sip_put_number(out, session->port);
	sip_put(out, session->savp ? " RTP/SAVP" : " RTP/AVP");
	for (unsigned int i = 0; i < formats->count; i++) {
		sip_put(out, " ");
		sip_put_number(out, formats->items[i].type);
	}
	for (unsigned int i = 0; i < formats->count; i++)
		put_format(out, &formats->items[i]);

	sip_put(out, "\r\na=ptime:");
	sip_put_number(out, session->audio.ptime_ms);
	sip_put(out, session->rtcp_mux ? "\r\na=rtcp-mux\r\n" : "\r\n");
	sip_put_text(out, session->crypto);
	sip_put(out, "a=");
	sip_put(out, direction_names[session->audio.direction]);
	sip_put(out, "\r\n");
}

struct sdp_types sdp_write(struct sip_writer *out, const struct sdp_session *session)
{
	const char *middle = session->others.at + session->position;
	const char *family = strchr(session->address, ':') ? "IN IP6 " : "IN IP4 ";

	struct formats formats;

	list_formats(session, &formats);
	sip_put(out, "v=0\r\no=- ");
	sip_put_number(out, session->id);
	sip_put(out, " ");
	sip_put_number(out, session->version);
	sip_put(out, " ");
	sip_put(out, family);
	sip_put(out, session->address);
	sip_put(out, "\r\ns=-\r\nc=");
	sip_put(out, family);
	sip_put(out, session->address);
	sip_put(out, "\r\n");
	if (session->position == 0 || session->others.at[0] != 't')
		sip_put(out, "t=0 0\r\n");

	sip_put_text(out, sip_text_between(session->others.at, middle));
	put_audio(out, session, &formats);
	sip_put_text(out, sip_text_between(middle, sip_text_end(session->others)));
	return formats.types;
}
