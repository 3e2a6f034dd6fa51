#include "dataplane/sip/forward.h"

/*
 * Other calls may take the channels first, on one lcore after another. After a try for each lcore
 * and this many more, the site is as good as full.
 */
#define SPARE_OFFERS 3

#define DEFERRAL_MAX_MS 100

static uint64_t key_of(const struct sip *sip, const struct sip_message *invite)
{
	return sip_dialog_key(sip, invite->letter->call_hash, sip_text_of(invite->from_tag), false);
}

/* The letter's reference to the mbuf goes with it. */
static bool pass_on(struct sip *sip, const struct sip_message *message, unsigned int lcore,
		    bool offered)
{
	struct sip_letter letter = *message->letter;

	letter.forwarded = true;
	letter.offered = offered;
	letter.offers += offered;
	if (!mailbox_post(&sip->site->letters, lcore, &letter))
		return false;

	message->letter->arrival.frame = NULL;
	return true;
}

uint16_t sip_forward(struct sip *sip, const struct sip_message *invite, unsigned int lcore)
{
	if (invite->letter->forwarded ||
	    invite->letter->offers == sip->runtime->lcores + SPARE_OFFERS)
		return 503;

	struct sip_dialog *dialog =
		sip_dialog_create(sip, key_of(sip, invite), invite->letter->call_hash);

	if (!dialog)
		return 503;

	dialog->state = SIP_FORWARDED;
	dialog->host_lcore = lcore;
	if (!pass_on(sip, invite, lcore, true)) {
		sip_dialog_destroy(dialog);
		return 503;
	}

	COUNT(&sip->runtime->counters, sip_dialogs_forwarded);
	return 0;
}

static bool post_again(struct sip *sip, const struct sip_message *invite, unsigned int lcore)
{
	if (sip_waited_ms(sip, invite->letter) > DEFERRAL_MAX_MS ||
	    !mailbox_post(&sip->site->letters, lcore, invite->letter))
		return false;

	invite->letter->arrival.frame = NULL;
	return true;
}

bool sip_defer(struct sip *sip, const struct sip_message *invite)
{
	return post_again(sip, invite, sip->runtime->lcore);
}

void sip_forward_return(struct sip *sip, const struct sip_message *invite)
{
	invite->letter->forwarded = false;
	post_again(sip, invite, sip_home(sip, invite->letter->call_hash));
}

bool sip_pass_on(struct sip *sip, const struct sip_message *message, unsigned int lcore)
{
	return pass_on(sip, message, lcore, false);
}

void sip_forward_message(const struct sip_dialog *dialog, const struct sip_message *message)
{
	if (!sip_pass_on(dialog->sip, message, dialog->host_lcore))
		COUNT(&dialog->sip->runtime->counters, drop_hand_off_full);
}

void sip_forward_decline(struct sip *sip, const struct sip_message *invite)
{
	struct sip_release release = {.dialog_key = key_of(sip, invite),
				      .declined = *invite->letter};

	release.declined.forwarded = false;
	release.declined.offered = false;
	invite->letter->arrival.frame = NULL;
	mailbox_post(&sip->site->releases, sip_home(sip, release.declined.call_hash), &release);
}

void sip_forward_release(const struct sip_dialog *dialog, uint64_t last_key)
{
	struct sip_release release = {
		.dialog_key = dialog->key,
		.completed = {dialog->invite_key, last_key},
	};

	mailbox_post(&dialog->sip->site->releases, sip_home(dialog->sip, dialog->call_hash),
		     &release);
}

bool sip_forward_take_release(struct sip *sip, struct sip_release *release)
{
	if (mailbox_take(&sip->site->releases, sip->runtime->lcore, release, 1) == 0)
		return false;

	sip_dialog_destroy(table_get(sip->dialogs_by_key, release->dialog_key));
	for (size_t i = 0; i < RTE_DIM(release->completed); i++)
		if (release->completed[i])
			sip_remember(sip, release->completed[i], SIP_COMPLETED);
	return true;
}
