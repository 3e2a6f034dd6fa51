/* `ringway doctor`. */
#include "control/doctor/doctor.h"

#include <glib.h>
#include <jansson.h>

#include "control/command/host.h"
#include "control/command/site.h"
#include "control/instance/plan.h"

static const char *json;
static const char *strict;
static const char *user_name;
static const struct passwd *user;

static const struct command_option options[] = {
	{"json", NULL, "print the findings as JSON", &json},
	{"strict", NULL, "fail for warnings too", &strict},
	{"user", "NAME", "who is to open the NICs, if not you", &user_name},
	{0},
};

static const char *const levels[] = {
	[FINDING_GOOD] = "ok",
	[FINDING_WARNING] = "warning",
	[FINDING_FAULT] = "fault",
};

static const struct {
	const char *name;
	const char *lead;
} remedies[] = {
	[REMEDY_MANUAL] = {"manual", "by hand, as root"},
	[REMEDY_NOW] = {"now", "as root"},
	[REMEDY_BOOT] = {"boot", "as root, then reboot"},
	[REMEDY_UNSAFE] = {"unsafe", "as root, if you accept that"},
	[REMEDY_REFUSED] = {"refused", ""},
};

struct verdict {
	unsigned int counts[FINDING_FAULT + 1];
	json_t *findings;
};

/* An interface's name need not be UTF-8, and the finding must not be lost for that. */
static json_t *text_json(const char *text)
{
	gchar *valid = g_utf8_make_valid(text, -1);
	json_t *string = text[0] ? json_string(valid) : json_null();

	g_free(valid);
	return string;
}

static void take_finding(void *context, const struct finding *finding)
{
	struct verdict *verdict = context;
	const char *command = finding->command.text;

	verdict->counts[finding->level]++;
	if (json) {
		json_array_append_new(
			verdict->findings,
			json_pack("{ss so ss so ss? so}", "check", finding->check, "subject",
				  text_json(finding->subject.text), "level", levels[finding->level],
				  "text", text_json(finding->text.text), "remedy",
				  finding->level ? remedies[finding->remedy].name : NULL, "command",
				  text_json(command)));
		return;
	}

	printf("%-8s %-11s %s\n", levels[finding->level], finding->check, finding->text.text);
	if (command[0])
		printf("%21s%s: %s\n", "", remedies[finding->remedy].lead, command);
}

static void conclude(const struct verdict *verdict, const char *site)
{
	unsigned int faults = verdict->counts[FINDING_FAULT];
	unsigned int warnings = verdict->counts[FINDING_WARNING];

	if (json) {
		json_t *whole = json_pack("{si si sO}", "faults", faults, "warnings", warnings,
					  "findings", verdict->findings);

		json_dumpf(whole, stdout, 0);
		putchar('\n');
		json_decref(whole);
		return;
	}

	printf("\n%u fault%s, %u warning%s. ", faults, faults == 1 ? "" : "s", warnings,
	       warnings == 1 ? "" : "s");
	if (site)
		printf("This host %s %s.\n", faults ? "cannot yet run" : "can run", site);
	else
		puts("Give a site file to see what it needs; 'ringway plan' writes one.");
}

static int examine(const struct config *config, const char *site)
{
	struct verdict verdict = {.findings = json_array()};
	const struct examination examination = {
		.config = config,
		.memory_bytes = config ? plan_memory_bytes(config) : 0,
		.found = take_finding,
		.context = &verdict,
		.user = user,
	};

	if (config && !command_try_site(config, &examination))
		FOUND(&examination, "site", FINDING_FAULT,
		      sentence("its scripts, prompts or certificates have errors, so it would not "
			       "start; 'ringway check %s' lists them",
			       site));
	doctor_examine(&examination);
	conclude(&verdict, site);
	json_decref(verdict.findings);

	return verdict.counts[FINDING_FAULT] || (strict && verdict.counts[FINDING_WARNING])
		       ? EXIT_FAILURE
		       : EXIT_SUCCESS;
}

static int doctor(char *const *operands, unsigned int count)
{
	struct config config;
	int status = EXIT_FAILURE;

	if (!command_choose_host())
		return EXIT_USAGE;

	user = user_name ? getpwnam(user_name) : NULL;
	if (user_name && !user) {
		config_report(stderr, NULL, "there is no user '%s'", user_name);
		return EXIT_USAGE;
	}

	if (count == 0)
		return examine(NULL, NULL);

	if (config_load(&config, operands[0], &(struct config_options){0}, stderr) == 0)
		status = examine(&config, operands[0]);
	config_free(&config);
	return status;
}

const struct command doctor_command = {
	"doctor",
	"[SITE.yaml]",
	"Say whether this host is fit for a site, and how to mend it",
	0,
	1,
	(const struct command_option *const[]){options, command_host_options, NULL},
	doctor,
};
