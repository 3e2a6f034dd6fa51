#include "dataplane/channel/builtins/arguments.h"

#define SECONDS_MAX 1e9

static bool wrong(const struct channel *channel, const struct koo_request *request,
		  unsigned int index, const char *wanted)
{
	koo_wrong_argument(channel->fiber, index, wanted, request->args[index]);
	return false;
}

bool argument_seconds(const struct channel *channel, const struct koo_request *request,
		      unsigned int index, uint64_t *ns)
{
	double seconds;

	if (!koo_to_number(request->args[index], &seconds) || seconds != seconds)
		return wrong(channel, request, index, "a number of seconds");

	/* A deadline that is worked out may already have passed. */
	seconds = RTE_MAX(seconds, 0.0);
	*ns = RTE_MIN(seconds, SECONDS_MAX) * NS_PER_SECOND;
	return true;
}

const char *argument_text(const struct channel *channel, const struct koo_request *request,
			  unsigned int index)
{
	if (!koo_string_argument(channel->fiber, request->args, index))
		return NULL;

	const char *text = koo_string_bytes(request->args[index]);
	size_t length = koo_string_length(request->args[index]);

	channel_charge(channel, length / 2);
	if (strlen(text) == length)
		return text;

	wrong(channel, request, index, "text without a NUL character");
	return NULL;
}

const char *argument_keys(const struct channel *channel, const struct koo_request *request,
			  unsigned int index)
{
	const char *keys = argument_text(channel, request, index);

	if (!keys || is_keys(keys))
		return keys;

	wrong(channel, request, index, KEYS_WANTED);
	return NULL;
}

bool argument_key_set(const struct channel *channel, const struct koo_request *request,
		      unsigned int index, uint16_t *set)
{
	const char *keys = index < request->count ? argument_keys(channel, request, index) : "";

	*set = key_set_of(keys ?: "");
	return keys;
}

uint16_t key_set_of(const char *keys)
{
	uint16_t set = 0;

	for (; *keys; keys++)
		set |= 1 << dtmf_code(*keys);
	return set;
}

bool argument_handle(const struct channel *channel, const struct koo_request *request,
		     unsigned int index, enum koo_type type, uint64_t *handle)
{
	*handle = request->args[index].handle;
	return request->args[index].type == type ||
	       wrong(channel, request, index, koo_type_name(type));
}

int argument_parcel(const struct channel *channel, const struct koo_request *request,
		    unsigned int index, struct heap *heap, struct parcel **parcel)
{
	int error = parcel_pack(parcel, &channel->scheduler->errands, heap, request->args[index]);

	if (error == 0)
		channel_charge(channel, (*parcel)->contents.size / 2);
	if (error == 0 || error == -ENOMEM)
		return error;

	return koo_fiber_fail(channel->fiber,
			      "%s: the value is larger than %d KiB, or nested too deeply",
			      request->builtin->name, PARCEL_BYTES_MAX >> 10);
}

OPERATION_VET(vet_seconds)
{
	return argument_seconds(channel, request, index, &(uint64_t){0});
}

OPERATION_VET(vet_keys)
{
	return argument_keys(channel, request, index);
}

OPERATION_VET(vet_channel)
{
	return argument_handle(channel, request, index, KOO_CHANNEL, &(uint64_t){0});
}

OPERATION_VET(vet_operation)
{
	return argument_handle(channel, request, index, KOO_OPERATION, &(uint64_t){0});
}
