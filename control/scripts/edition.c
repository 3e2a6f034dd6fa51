#include "control/scripts/edition.h"

#include <search.h>
#include <unistd.h>

#include "control/recording/place.h"
#include "control/scripts/mentions.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/recording.h"
#include "dataplane/channel/builtins/vetting.h"

#define DEFAULT_CACHE_MIB 256

const struct koo_builtin_group edition_builtins[] = {CHANNEL_BUILTIN_GROUPS, {0}};

static const struct koo_handler handlers[] = {{"OnHangup", 1}, {"OnError", 1}, {"OnStop", 0}, {0}};

struct compilation {
	struct edition *edition;
	unsigned int group;
	const struct edition_plan *plan;
	void **recorded; /* the paths that any group's script spells out to record to */
};

void edition_explain(const char *name, const char *cause, char *error, size_t error_size)
{
	snprintf(error, error_size, "prompt \"%.200s\" %s", name, cause);
}

static bool load_prompt(struct edition *edition, unsigned int group, const char *name, char *cause)
{
	struct catalogue *catalogue = &edition->catalogue;
	char path[PATH_MAX];

	if (generation_prompt(edition->generation, group, name))
		return true;
	if (reach_name(&edition->reaches[group], name, path, cause, EDITION_CAUSE_BYTES) < 0)
		return false;

	struct catalogue_entry *entry = catalogue_find(catalogue, path);
	struct prompt *prompt = entry ? NULL : prompt_load(path, cause, EDITION_CAUSE_BYTES);

	if (prompt)
		entry = catalogue_add(catalogue, prompt, name);
	if (entry)
		entry->spelt_out = true;
	return entry && catalogue_name(catalogue, entry, group, name) == 0;
}

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* As it is written, since the file need not exist. NULL if there is no memory. */
static char *path_of(const struct compilation *compilation, const char *name)
{
	const char *home = compilation->edition->reaches[compilation->group].home;
	char *path;

	return asprintf(&path, "%s/%s", name[0] == '/' ? "" : home, name) < 0 ? NULL : path;
}

static void note_recording(const struct compilation *compilation, const char *name)
{
	char *path = path_of(compilation, name);
	char **kept = path ? tsearch(path, compilation->recorded, compare_text) : NULL;

	if (!kept || *kept != path)
		free(path);
}

static int check_prompt(const struct compilation *compilation, const char *name, char *error,
			size_t error_size)
{
	char cause[EDITION_CAUSE_BYTES] = EDITION_NO_MEMORY;

	if (load_prompt(compilation->edition, compilation->group, name, cause))
		return 0;

	char *path = path_of(compilation, name);
	bool recorded = path && tfind(path, compilation->recorded, compare_text);

	free(path);
	edition_explain(name, cause, error, error_size);
	return recorded ? 0 : -ENOENT;
}

static int check_tone(const char *text, char *error, size_t error_size)
{
	const char *problem = cadence_parse(&(struct cadence){0}, text);

	if (problem)
		snprintf(error, error_size, CADENCE_ERROR, text, problem);
	return problem ? -EINVAL : 0;
}

static int check_recording(const struct compilation *compilation, const char *name, char *error,
			   size_t error_size)
{
	const struct generation *generation = compilation->edition->generation;
	char cause[SPOOL_ERROR_BYTES];

	note_recording(compilation, name);
	if (place_check(generation->scripts[compilation->group].folders, name, cause) == 0)
		return 0;

	snprintf(error, error_size, "recording \"%.200s\" %s", name, cause);
	return -EACCES;
}

/* What the strings in arguments name, besides the prompts that builtin_names_prompts() tells of. */
static const struct {
	const char *builtin;
	int (*check)(const struct config *config, const char *text, char *error, size_t error_size);
} first_arguments[] = {
	{"Send", mentions_check_group},
	{"Call", mentions_check_target},
	{"Dial", mentions_check_target},
};

static const struct {
	const char *builtin;
	const char *key;
} prompt_options[] = {
	{"Dial", "music"},
	{"Dial", "announce"},
};

static int check_string(void *context, const struct koo_builtin *builtin, unsigned int index,
			const char *text, char *error, size_t error_size)
{
	const struct compilation *compilation = context;
	const struct config *config = compilation->plan->config;

	if (builtin_names_prompts(builtin, index))
		return check_prompt(compilation, text, error, error_size);
	if (index == 0 && strcmp(builtin->name, "Tone") == 0)
		return check_tone(text, error, error_size);
	if (builtin_names_recording(builtin, index))
		return check_recording(compilation, text, error, error_size);

	/* A script on its own is checked or tested without the site that it will run in. */
	if (!config->file || index != 0)
		return 0;

	for (size_t i = 0; i < RTE_DIM(first_arguments); i++)
		if (strcmp(builtin->name, first_arguments[i].builtin) == 0)
			return first_arguments[i].check(config, text, error, error_size);
	return 0;
}

static int check_option(void *context, const struct koo_builtin *builtin,
			unsigned int index __rte_unused, const char *key, const char *text,
			char *error, size_t error_size)
{
	for (size_t i = 0; i < RTE_DIM(prompt_options); i++)
		if (strcmp(builtin->name, prompt_options[i].builtin) == 0 &&
		    strcmp(key, prompt_options[i].key) == 0)
			return check_prompt(context, text, error, error_size);
	return 0;
}

static int check_include(void *context, const char *path, char *error, size_t error_size)
{
	const struct compilation *compilation = context;
	char cause[EDITION_CAUSE_BYTES];
	char real[PATH_MAX];

	/* The compiler has its own words for a file that it cannot read. */
	if (access(path, F_OK) < 0 || reach_path(&compilation->edition->reaches[compilation->group],
						 path, real, cause, sizeof(cause)) == 0)
		return 0;

	snprintf(error, error_size, "\"%s\" %s", path, cause);
	return -EACCES;
}

/* A group that is left with no `folders` cannot be compiled. */
static void locate(struct edition *edition, const struct config *config, unsigned int group)
{
	const char *script = config->groups[group].script;
	struct reach *reach = &edition->reaches[group];

	if (script && reach_init(reach, script, config->folders, config->folder_count) == 0)
		edition->generation->scripts[group].folders =
			place_folders(reach->home, config->recordings, config->recording_count);
}

static bool compile(struct edition *edition, const struct edition_plan *plan, unsigned int group,
		    void **recorded, FILE *errors)
{
	const struct config *config = plan->config;
	const char *script = config->groups[group].script;
	struct compilation compilation = {edition, group, plan, recorded};
	struct koo_host host = {
		.groups = plan->builtins,
		.check_string = check_string,
		.check_include = check_include,
		.context = &compilation,
		.coverage = plan->coverage,
		.check_option = check_option,
		.handlers = handlers,
		.library = edition_library,
		.vet = vetting_try,
		.absent = plan->test_builtins,
		.absence = "is only for tests: run this script with 'ringway test'",
	};

	if (!edition->generation->scripts[group].folders)
		return false;

	struct koo_program *program = koo_program_compile(script, &host, errors);

	if (program)
		generation_set_program(edition->generation, group, program);
	return program;
}

/* A file may be played before the line that records it, so only a second failure is one. */
static bool compile_all(struct edition *edition, const struct edition_plan *plan, FILE *errors)
{
	const struct generation *generation = edition->generation;
	FILE *unheard = fopencookie(NULL, "w", (cookie_io_functions_t){0});
	void *recorded = NULL;
	bool compiled = true;

	for (unsigned int group = 0; group < generation->script_count; group++)
		locate(edition, plan->config, group);
	for (unsigned int group = 0; unheard && group < generation->script_count; group++)
		compile(edition, plan, group, &recorded, unheard);
	for (unsigned int group = 0; group < generation->script_count; group++)
		if (!generation->scripts[group].program)
			compiled &= compile(edition, plan, group, &recorded, errors);

	if (unheard)
		fclose(unheard);
	tdestroy(recorded, free);
	return compiled;
}

static struct routing *create_routing(const struct config *config, unsigned int lcores)
{
	struct routing_terms *terms = calloc(config->group_count + 1, sizeof(*terms));

	if (!terms)
		return NULL;

	for (uint32_t group = 0; group < config->group_count; group++)
		terms[group] = config->groups[group].terms;

	struct routing *routing = routing_create(terms, config->group_count, lcores);

	free(terms);
	return routing;
}

/* The directory comes last, since a party that it has once numbered is never forgotten. */
static bool index_site(struct generation *generation, const struct edition_plan *plan, FILE *errors)
{
	generation->routing = create_routing(plan->config, plan->lcores);
	if (generation->routing)
		generation->directory = sip_directory_create(
			&plan->config->policy, plan->lcores,
			plan->former ? plan->former->generation->directory : NULL);

	if (!generation->directory)
		config_report(errors, NULL,
			      "out of memory, or the site's patterns are too much for Hyperscan "
			      "together");
	return generation->directory;
}

struct edition *edition_load(const struct edition_plan *plan, FILE *errors)
{
	unsigned int groups = plan->config->group_count;
	struct edition *edition = calloc(1, sizeof(*edition) + groups * sizeof(struct reach));
	struct generation *generation = edition ? generation_create(groups, plan->lcores) : NULL;

	if (!generation) {
		config_report(errors, NULL, "out of memory");
		free(edition);
		return NULL;
	}

	edition->generation = generation;
	edition->config = plan->config;
	edition->reaches = (struct reach *)(edition + 1);
	edition->catalogue.generation = generation;
	edition->cache_bytes = (size_t)(plan->config->prompt_cache_mib ?: DEFAULT_CACHE_MIB) << 20;
	generation->keeper = edition;
	generation->loaded_unix_ns = (int64_t)clock_system_ns(CLOCK_REALTIME);

	if (compile_all(edition, plan, errors) && !plan->config->faulty &&
	    index_site(generation, plan, errors))
		return edition;
	edition_free(edition);
	return NULL;
}

bool edition_in_use(const struct edition *edition)
{
	return generation_in_use(edition->generation) || edition->phrases_in_making > 0 ||
	       catalogue_is_held(&edition->catalogue);
}

void edition_free(struct edition *edition)
{
	if (!edition)
		return;

	for (unsigned int group = 0; group < edition->generation->script_count; group++)
		reach_fini(&edition->reaches[group]);
	catalogue_fini(&edition->catalogue);
	generation_destroy(edition->generation);
	if (edition->owned)
		config_free(edition->owned);
	free(edition->owned);
	free(edition);
}
