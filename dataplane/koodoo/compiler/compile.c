/* The passes of the compiler, and the program that comes of them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dataplane/koodoo/bounds.h"
#include "dataplane/koodoo/compiler/emit_statement.h"
#include "dataplane/koodoo/compiler/exports.h"
#include "dataplane/koodoo/compiler/flow.h"
#include "dataplane/koodoo/compiler/handlers.h"
#include "dataplane/koodoo/compiler/library.h"
#include "dataplane/koodoo/compiler/memo.h"
#include "dataplane/koodoo/compiler/parse_statement.h"
#include "dataplane/koodoo/compiler/prune.h"
#include "dataplane/koodoo/compiler/reach.h"
#include "dataplane/koodoo/compiler/report.h"
#include "dataplane/koodoo/compiler/resolve.h"
#include "dataplane/koodoo/compiler/symbols.h"
#include "dataplane/koodoo/compiler/trace.h"
#include "dataplane/koodoo/compiler/vetting.h"
#include "dataplane/koodoo/compiler/waiting.h"
#include "dataplane/koodoo/plain/calendar.h"
#include "dataplane/koodoo/plain/groups.h"
#include "dataplane/koodoo/plain/zones.h"

/* Address space for constants. Only what they take is ever touched. */
#define CONSTANTS_BASE_BYTES (32 << 20)
#define CONSTANTS_BYTES_PER_SOURCE_BYTE 32
#define SCRATCH_BYTES (2 * (size_t)KOO_MEMORY_MAX_BYTES)

/* All that has to be freed, wherever compiling stops. */
struct compilation {
	jmp_buf out_of_memory;
	struct script script;
	struct koo_program program;
	struct heap *scratch; /* for vetting */
};

static char *copy_text(struct arena *arena, const char *text)
{
	return koo_arena_copy(arena, text, strlen(text));
}

/* Copies what the program needs of the script, whose memory goes when compiling ends. */
static void describe(struct script *script, struct koo_program *program)
{
	struct arena *arena = program->arena;

	program->global_count = script->functions.items[0]->slot_count;
	program->function_count = script->functions.count;
	program->functions =
		koo_arena_alloc(arena, script->functions.count * sizeof(*program->functions));
	for (uint32_t i = 0; i < script->functions.count; i++) {
		struct name *name = script->functions.items[i]->name;

		program->functions[i].name = copy_text(arena, name->text);
		program->functions[i].folded_name =
			copy_text(arena, koo_in_library(script, script->functions.items[i])
						 ? ""
						 : koo_name_folded(name)->text);
	}

	program->builtin_count = script->builtins.count;
	program->builtins =
		koo_arena_alloc(arena, script->builtins.count * sizeof(*program->builtins));
	for (uint32_t i = 0; i < script->builtins.count; i++)
		if (script->builtins.items[i]->called)
			program->builtins[i] = script->builtins.items[i]->builtin;

	program->own_file_count = script->own_file_count;
	program->files =
		koo_arena_alloc(arena, script->sources.files.count * sizeof(*program->files));
	for (uint32_t i = 0; i < script->sources.files.count; i++)
		program->files[i] = copy_text(arena, script->sources.files.items[i].path);
}

static void note_uses(struct script *script, struct koo_program *program)
{
	struct koo_calls calls = koo_reach_calls(script, KOO_MAY_REACH);
	VECTOR(const char *) names = {0};
	struct memo noted = {.arena = script->arena};

	for (uint32_t i = 0; i < calls.nodes.count; i++) {
		const struct function *function = calls.nodes.items[i]->function;
		const void **note = koo_memo(&noted, function, NULL, false);

		if (!*note && (function->builtin || koo_in_library(script, function)))
			VECTOR_PUSH(script->arena, &names,
				    copy_text(program->arena, function->builtin
								      ? function->builtin->name
								      : function->name->text));
		*note = function;
	}

	VECTOR_PUSH(script->arena, &names, NULL);
	program->uses = VECTOR_COPY(program->arena, &names);
}

static int by_line(const void *left, const void *right, void *lines)
{
	struct koo_line first = ((struct koo_line *)lines)[*(const uint32_t *)left];
	struct koo_line second = ((struct koo_line *)lines)[*(const uint32_t *)right];

	return first.file != second.file ? (int)(first.file - second.file)
					 : (int)(first.line - second.line);
}

static void generate(struct script *script, struct koo_program *program)
{
	struct emitter emitter = {.script = script};

	koo_emit_script(&emitter, program->functions);

	program->code = VECTOR_COPY(program->arena, &emitter.code);
	program->lines = VECTOR_COPY(program->arena, &emitter.lines);
	program->constants = VECTOR_COPY(program->arena, &emitter.constants);

	program->covered_lines = VECTOR_COPY(program->arena, &emitter.covered_lines);
	program->cover_count = emitter.covered_lines.count;
	program->ran = koo_arena_alloc(program->arena, program->cover_count * sizeof(bool));
	program->cover_order =
		koo_arena_alloc(program->arena, program->cover_count * sizeof(uint32_t));
	for (uint32_t i = 0; i < program->cover_count; i++)
		program->cover_order[i] = i;
	qsort_r(program->cover_order, program->cover_count, sizeof(uint32_t), by_line,
		program->covered_lines);
}

/* Reading it takes milliseconds, so only a program that can ask for a date gets it. */
static void prepare_zone(struct koo_program *program)
{
	for (const struct koo_builtin *builtin = koo_date_builtins; builtin->name; builtin++) {
		if (!koo_program_calls(program, builtin))
			continue;

		if (strcmp(builtin->name, "UtcOffset") == 0)
			koo_zones_load();
		if (!program->zone) {
			program->zone = koo_arena_alloc(program->arena, sizeof(*program->zone));
			koo_zone_read(program->zone);
		}
	}
}

static void begin(struct compilation *compilation)
{
	struct script *script = &compilation->script;

	script->arena = koo_arena_create(&compilation->out_of_memory);
	script->sources.arena = script->arena;
	script->names.arena = script->arena;
	koo_define_builtins(script);
	koo_find_exports(script);
}

static void analyse(struct compilation *compilation)
{
	struct script *script = &compilation->script;
	struct koo_program *program = &compilation->program;

	koo_load_library(script);

	size_t bytes = CONSTANTS_BASE_BYTES +
		       (size_t)script->sources.bytes * CONSTANTS_BYTES_PER_SOURCE_BYTE;

	program->heap = heap_create(bytes, 0);
	if (!program->heap)
		longjmp(compilation->out_of_memory, 1);

	koo_resolve(script, &(struct koo_fiber){.heap = program->heap, .quota_bytes = bytes});
	koo_check_flow(script);
	koo_check_waiting(script);
}

static bool is_sound(struct script *script, FILE *errors)
{
	if (script->sources.errors.count > 0)
		koo_report_errors(&script->sources, errors);

	return script->sources.errors.count == 0;
}

static struct koo_program *compile(struct compilation *compilation, const char *path, FILE *errors)
{
	struct script *script = &compilation->script;
	struct koo_program *program = &compilation->program;

	begin(compilation);

	int result = koo_parse_script(script, path);

	if (result < 0) {
		fprintf(errors, "ringway: cannot read %s: %s\n", path, strerror(-result));
		return NULL;
	}

	analyse(compilation);
	koo_check_stray_handlers(script);
	koo_prune(script);
	koo_trace_strings(script);

	compilation->scratch = heap_create(SCRATCH_BYTES, 0);
	if (!compilation->scratch)
		longjmp(compilation->out_of_memory, 1);

	koo_vet_builtins(script, compilation->scratch);
	if (!is_sound(script, errors))
		return NULL;

	program->arena = koo_arena_create(&compilation->out_of_memory);
	describe(script, program);
	note_uses(script, program);
	generate(script, program);
	prepare_zone(program);

	koo_vet_library(script, program, compilation->scratch);
	if (!is_sound(script, errors))
		return NULL;

	return koo_arena_copy(program->arena, program, sizeof(*program));
}

static struct koo_program *try_compile(struct compilation *compilation, const char *path,
				       FILE *errors)
{
	if (setjmp(compilation->out_of_memory) == 0)
		return compile(compilation, path, errors);

	fprintf(errors, "ringway: cannot compile %s: %s\n", path, strerror(ENOMEM));

	return NULL;
}

struct koo_program *koo_program_compile(const char *path, const struct koo_host *host, FILE *errors)
{
	struct compilation compilation = {.script.host = host};
	struct koo_program *program = try_compile(&compilation, path, errors);

	heap_destroy(compilation.scratch);
	koo_arena_destroy(compilation.script.arena);
	if (!program)
		koo_program_free(&compilation.program);

	return program;
}

static int try_list(struct compilation *compilation, FILE *errors,
		    void (*visit)(void *context, const struct koo_export *export), void *context)
{
	struct script *script = &compilation->script;

	if (setjmp(compilation->out_of_memory) != 0) {
		fprintf(errors, "ringway: cannot compile the library: %s\n", strerror(ENOMEM));
		return -ENOMEM;
	}

	begin(compilation);
	for (uint32_t i = 0; i < script->exports.count; i++)
		VECTOR_PUSH(script->arena, &script->called, script->exports.items[i].name);
	analyse(compilation);
	if (!is_sound(script, errors))
		return -EINVAL;

	for (uint32_t i = 0; i < script->exports.count; i++) {
		struct koo_export export = koo_describe_export(script, &script->exports.items[i]);

		visit(context, &export);
	}

	return 0;
}

int koo_library_list(const struct koo_host *host, FILE *errors,
		     void (*visit)(void *context, const struct koo_export *export), void *context)
{
	struct compilation compilation = {.script.host = host};
	int result = try_list(&compilation, errors, visit, context);

	koo_arena_destroy(compilation.script.arena);
	koo_program_free(&compilation.program);

	return result;
}

void koo_program_free(struct koo_program *program)
{
	if (!program)
		return;

	heap_destroy(program->heap);
	koo_arena_destroy(program->arena);
}

int koo_program_function(const struct koo_program *program, const char *name)
{
	char *folded = koo_fold_case(name);
	int found = -ENOENT;

	for (uint32_t i = 1; folded && i < program->function_count; i++)
		if (!strcmp(program->functions[i].folded_name, folded))
			found = (int)i;
	free(folded);

	return found;
}

bool koo_program_calls(const struct koo_program *program, const struct koo_builtin *builtin)
{
	for (uint32_t i = 0; builtin && i < program->builtin_count; i++)
		if (program->builtins[i] == builtin)
			return true;

	return false;
}

bool koo_program_uses(const struct koo_program *program, const char *name)
{
	for (const char *const *used = program->uses; *used; used++)
		if (!strcmp(*used, name))
			return true;

	return false;
}

void koo_program_coverage(const struct koo_program *program,
			  void (*visit)(void *context, const char *file, unsigned int line,
					bool ran),
			  void *context)
{
	const uint32_t *order = program->cover_order;
	bool ran = false;

	/* A line has run if any statement on it has. */
	for (uint32_t i = 0; i < program->cover_count; i++) {
		struct koo_line line = program->covered_lines[order[i]];

		ran |= program->ran[order[i]];
		if (i + 1 == program->cover_count ||
		    by_line(&order[i], &order[i + 1], program->covered_lines) != 0) {
			visit(context, program->files[line.file], line.line, ran);
			ran = false;
		}
	}
}
