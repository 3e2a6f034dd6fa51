#include "dataplane/koodoo/compiler/parse_statement.h"

#include <errno.h>
#include <string.h>

#include "dataplane/koodoo/bounds.h"
#include "dataplane/koodoo/compiler/habits.h"
#include "dataplane/koodoo/compiler/handlers.h"
#include "dataplane/koodoo/compiler/parse_expression.h"
#include "dataplane/koodoo/compiler/symbols.h"
#include "dataplane/koodoo/values/compare.h"

#define HOST_ERROR_BYTES 512

static struct node *parse_statement(struct parser *parser);

static struct node *parse_header(struct parser *parser)
{
	int open_parens = parser->open_parens;

	koo_expect(parser, TOKEN_OPEN_PAREN);
	struct node *expression = koo_parse_expression(parser);
	koo_close_header(parser, open_parens);

	return expression;
}

static struct node *parse_condition(struct parser *parser)
{
	struct node *condition = parse_header(parser);

	if (condition->kind == NODE_ASSIGN &&
	    (condition->second->kind == NODE_LITERAL || condition->second->kind == NODE_STRING))
		koo_error(&parser->script->sources, condition->at,
			  "this assigns a constant; compare with ==");

	return condition;
}

static struct node *parse_case(struct parser *parser)
{
	struct token token = koo_advance(parser);
	struct node *value = token.kind == TOKEN_CASE ? koo_parse_expression(parser) : NULL;

	koo_expect(parser, TOKEN_COLON);
	koo_recover(parser, parser->previous.at, parser->open_braces);

	return koo_node(parser, NODE_CASE, token.at, value, NULL);
}

static struct node *parse_braces(struct parser *parser, bool cases)
{
	struct location at = parser->token.at;
	struct list statements = {0};

	if (!koo_expect(parser, TOKEN_OPEN_BRACE))
		return NULL;

	while (!koo_accept(parser, TOKEN_CLOSE_BRACE)) {
		if (koo_sees(parser, TOKEN_END)) {
			if (!parser->abandoned)
				koo_error(&parser->script->sources, at, "this '{' is never closed");
			parser->function->garbled = true;
			break;
		}

		if (cases && (koo_sees(parser, TOKEN_CASE) || koo_sees(parser, TOKEN_DEFAULT)))
			koo_list_add(&statements, parse_case(parser));
		else
			koo_list_add(&statements, parse_statement(parser));
	}

	return statements.first;
}

static struct node *parse_block(struct parser *parser)
{
	struct location at = parser->token.at;

	return koo_node(parser, NODE_BLOCK, at, parse_braces(parser, false), NULL);
}

/* A chain of `else if` is a list, so that it may be of any length. */
static void parse_if(struct parser *parser, struct node *node)
{
	struct list arms = {0};
	bool otherwise;

	do {
		struct location at = parser->previous.at;
		struct node *condition = parse_condition(parser);

		koo_list_add(&arms,
			     koo_node(parser, NODE_ARM, at, condition, parse_statement(parser)));
		otherwise = koo_accept(parser, TOKEN_ELSE);
	} while (otherwise ? koo_accept(parser, TOKEN_IF) : koo_mend_else_if(parser));

	node->kind = NODE_IF;
	node->first = arms.first;
	node->second = otherwise ? parse_statement(parser) : NULL;
}

static struct node *parse_expression_statement(struct parser *parser)
{
	struct location at = parser->token.at;

	return koo_node(parser, NODE_EXPRESSION, at, koo_parse_expression(parser), NULL);
}

/* The first or last part of a `for`: any number of expressions, with commas between. */
static struct node *parse_clause(struct parser *parser, enum token_kind end)
{
	struct location at = parser->token.at;
	struct list statements = {0};

	if (!koo_sees(parser, end)) {
		do
			koo_list_add(&statements, parse_expression_statement(parser));
		while (koo_accept(parser, TOKEN_COMMA));
	}

	return koo_node(parser, NODE_BLOCK, at, statements.first, NULL);
}

static void parse_for(struct parser *parser, struct node *node)
{
	int open_parens = parser->open_parens;

	koo_expect(parser, TOKEN_OPEN_PAREN);
	koo_mend_each(parser);

	if (koo_sees(parser, TOKEN_NAME) && parser->following.kind == TOKEN_IN) {
		node->kind = NODE_EACH;
		node->first = koo_parse_name(parser);
		koo_advance(parser);
		node->second = koo_parse_expression(parser);
		koo_close_header(parser, open_parens);
		node->third = parse_statement(parser);
		return;
	}

	struct node *loop = koo_node(parser, NODE_LOOP, node->at, NULL, NULL);

	node->first = parse_clause(parser, TOKEN_SEMICOLON);
	node->first->next = loop;
	koo_expect(parser, TOKEN_SEMICOLON);
	if (!koo_sees(parser, TOKEN_SEMICOLON))
		loop->first = koo_parse_expression(parser);
	koo_expect(parser, TOKEN_SEMICOLON);
	loop->third = parse_clause(parser, TOKEN_CLOSE_PAREN);
	koo_close_header(parser, open_parens);
	loop->second = parse_statement(parser);
}

static void parse_const(struct parser *parser, struct node *node)
{
	struct list definitions = {0};

	do {
		koo_mend_declaration(parser);

		struct node *name = koo_parse_name(parser);

		koo_expect(parser, TOKEN_ASSIGN);
		if (name)
			koo_list_add(&definitions, koo_node(parser, NODE_CONST, name->at, name,
							    koo_parse_expression(parser)));
	} while (koo_accept(parser, TOKEN_COMMA));

	node->first = definitions.first;
}

static void parse_global(struct parser *parser, struct node *node)
{
	struct list names = {0};

	do
		koo_list_add(&names, koo_parse_name(parser));
	while (koo_accept(parser, TOKEN_COMMA));

	node->kind = NODE_GLOBAL;
	node->first = names.first;
}

/* `if (name == null) name = fallback;`, or NULL if that would do nothing. */
static struct node *parse_default(struct parser *parser, const struct node *name)
{
	struct node *fallback = koo_parse_expression(parser);
	struct location at = name->at;

	if (fallback->kind == NODE_LITERAL && fallback->value.type == KOO_NULL)
		return NULL;

	struct node *tested = koo_arena_copy(parser->script->arena, name, sizeof(*name));
	struct node *target = koo_arena_copy(parser->script->arena, name, sizeof(*name));
	struct node *test = koo_node(parser, NODE_COMPARISON, at, tested,
				     koo_node(parser, NODE_LITERAL, at, NULL, NULL));
	struct node *assignment =
		koo_node(parser, NODE_EXPRESSION, at,
			 koo_node(parser, NODE_ASSIGN, at, target, fallback), NULL);

	test->op = KOO_SAME;

	return koo_node(parser, NODE_IF, at, koo_node(parser, NODE_ARM, at, test, assignment),
			NULL);
}

static void parse_parameter(struct parser *parser, struct function *function, struct list *defaults)
{
	struct sources *sources = &parser->script->sources;
	bool by_reference = koo_accept(parser, TOKEN_AMPERSAND);
	const struct node *name = koo_parse_name(parser);

	if (!name)
		return;

	if (function->most_arguments == KOO_ARGUMENTS_MAX) {
		koo_error(sources, name->at, "too many parameters: the limit is %d",
			  KOO_ARGUMENTS_MAX);
		parser->lost = true;
		return;
	}

	bool optional = koo_accept(parser, TOKEN_ASSIGN);

	if (optional && by_reference)
		koo_error(sources, name->at, "a '&' parameter cannot have a default");
	else if (!optional && function->fewest_arguments < function->most_arguments)
		koo_error(sources, name->at,
			  "'%s' needs a default, since it follows one that has one",
			  name->name->text);

	if (optional)
		koo_list_add(defaults, parse_default(parser, name));
	koo_add_parameter(parser->script, function, name->name, by_reference, optional);
}

static void parse_parameters(struct parser *parser, struct function *function,
			     struct list *defaults)
{
	int open_parens = parser->open_parens;

	koo_expect(parser, TOKEN_OPEN_PAREN);
	while (!parser->lost && !koo_sees(parser, TOKEN_CLOSE_PAREN)) {
		koo_mend_declaration(parser);
		parse_parameter(parser, function, defaults);
		if (!koo_accept(parser, TOKEN_COMMA))
			break;
	}

	function->damaged = !koo_sees(parser, TOKEN_CLOSE_PAREN);
	koo_close_header(parser, open_parens);
}

static void parse_function(struct parser *parser, bool exported)
{
	if (parser->nesting > 1)
		koo_error(&parser->script->sources, parser->previous.at,
			  "a function can only be defined at the top level: is a '}' missing?");

	const struct node *name = koo_parse_name(parser);

	if (!name)
		return;

	struct function *function = koo_define_function(parser->script, name->name, name->at);
	struct function *outer = parser->function;
	struct list statements = {0};

	if (exported && koo_in_library(parser->script, function))
		koo_export_function(parser->script, function);

	parser->function = function;
	parse_parameters(parser, function, &statements);
	koo_check_handler(parser->script, function);
	koo_list_add(&statements, parse_block(parser));
	function->body = koo_node(parser, NODE_BLOCK, statements.last->at, statements.first, NULL);
	parser->function = outer;
}

/* After the keyword. `node` starts as an empty block. Gives whether a semicolon ends it. */
static bool parse_keyword(struct parser *parser, struct node *node, enum token_kind keyword)
{
	switch (keyword) {
	case TOKEN_IF:
		parse_if(parser, node);
		return false;
	case TOKEN_FOR:
		parse_for(parser, node);
		return false;
	case TOKEN_WHILE:
		node->kind = NODE_LOOP;
		node->first = parse_condition(parser);
		node->second = parse_statement(parser);
		return false;
	case TOKEN_DO:
		node->kind = NODE_LOOP;
		node->tests_last = true;
		node->second = parse_statement(parser);
		if (koo_expect(parser, TOKEN_WHILE))
			node->first = parse_condition(parser);
		return true;
	case TOKEN_SWITCH:
		node->kind = NODE_SWITCH;
		node->first = parse_header(parser);
		node->second = parse_braces(parser, true);
		return false;
	case TOKEN_BREAK:
		node->kind = NODE_BREAK;
		return true;
	case TOKEN_CONTINUE:
		node->kind = NODE_CONTINUE;
		return true;
	case TOKEN_RETURN:
		node->kind = NODE_RETURN;
		if (!koo_sees(parser, TOKEN_SEMICOLON) && !koo_sees(parser, TOKEN_CLOSE_BRACE))
			node->first = koo_parse_expression(parser);
		return true;
	case TOKEN_THROW:
		node->kind = NODE_THROW;
		node->first = koo_parse_expression(parser);
		return true;
	case TOKEN_CONST:
		parse_const(parser, node);
		return true;
	case TOKEN_GLOBAL:
		parse_global(parser, node);
		return true;
	case TOKEN_FUNCTION:
		parse_function(parser, false);
		return false;
	case TOKEN_ELSE:
		koo_error(&parser->script->sources, node->at, "this 'else' follows no 'if'");
		return false;
	default:
		koo_error(&parser->script->sources, node->at, "'%s' belongs %s",
			  koo_token_spelling(keyword),
			  keyword == TOKEN_INCLUDE ? "at the top level" : "directly in a 'switch'");
		parser->lost = true;
		return false;
	}
}

static struct node *parse_statement(struct parser *parser)
{
	koo_mend_statement(parser);

	struct token token = parser->token;
	int open_braces = parser->open_braces;
	struct node *node = NULL;

	if (koo_nest(parser)) {
		if (token.kind == TOKEN_OPEN_BRACE) {
			node = parse_block(parser);
		} else if (koo_starts_statement(token.kind)) {
			node = koo_node(parser, NODE_BLOCK, koo_advance(parser).at, NULL, NULL);
			if (parse_keyword(parser, node, token.kind))
				koo_expect(parser, TOKEN_SEMICOLON);
		} else if (!koo_accept(parser, TOKEN_SEMICOLON)) {
			node = parse_expression_statement(parser);
			koo_expect(parser, TOKEN_SEMICOLON);
		}
		parser->nesting--;
	}

	if (parser->lost)
		koo_recover(parser, token.at, open_braces);

	return node ? node : koo_node(parser, NODE_BLOCK, token.at, NULL, NULL);
}

static int parse_file(struct script *script, const char *path, struct list *statements,
		      unsigned int depth);

static void include_file(struct parser *parser, struct token name, struct list *statements,
			 unsigned int depth)
{
	struct script *script = parser->script;
	const struct koo_host *host = script->host;
	const char *from = parser->lexer.source.path;
	const char *slash = name.name->text[0] == '/' ? NULL : strrchr(from, '/');
	const char *path =
		koo_arena_printf(script->arena, "%.*s%s", slash ? (int)(slash + 1 - from) : 0, from,
				 name.name->text);
	char error[HOST_ERROR_BYTES] = "";

	if (depth == KOO_INCLUDE_DEPTH_MAX) {
		snprintf(error, sizeof(error), "includes nested too deeply: the limit is %d",
			 KOO_INCLUDE_DEPTH_MAX);
	} else if (!host->check_include ||
		   host->check_include(host->context, path, error, sizeof(error)) >= 0) {
		int result = parse_file(script, path, statements, depth + 1);

		if (result == 0)
			return;
		snprintf(error, sizeof(error), "cannot read %s: %s", path, strerror(-result));
	}

	koo_error(&script->sources, name.at, "%s", error);
	script->incomplete = true;
}

static void parse_include(struct parser *parser, struct list *statements, unsigned int depth)
{
	if (koo_accept(parser, TOKEN_STRING)) {
		include_file(parser, parser->previous, statements, depth);
	} else {
		koo_expected(parser, "the name of a file, in quotes");
		parser->script->incomplete = true;
	}

	koo_expect(parser, TOKEN_SEMICOLON);
	koo_recover(parser, parser->previous.at, parser->open_braces);
}

/* `export` is a keyword only before `function`. */
static bool accept_export(struct parser *parser)
{
	if (!koo_sees(parser, TOKEN_NAME) || parser->following.kind != TOKEN_FUNCTION ||
	    strcmp(parser->token.name->text, "export") != 0)
		return false;

	koo_advance(parser);
	koo_advance(parser);

	return true;
}

static void parse_source(struct script *script, struct names *scope, uint32_t file,
			 struct list *statements, unsigned int depth)
{
	struct parser parser;

	koo_parser_start(&parser, script, scope, file);
	while (!koo_sees(&parser, TOKEN_END)) {
		if (accept_export(&parser)) {
			parse_function(&parser, true);
			koo_recover(&parser, parser.previous.at, 0);
		} else if (scope == &script->names && koo_accept(&parser, TOKEN_INCLUDE)) {
			parse_include(&parser, statements, depth);
		} else if (koo_accept(&parser, TOKEN_CLOSE_BRACE)) {
			koo_error(&script->sources, parser.previous.at, "this '}' closes nothing");
		} else {
			koo_list_add(statements, parse_statement(&parser));
		}
	}
}

static int parse_file(struct script *script, const char *path, struct list *statements,
		      unsigned int depth)
{
	int file = koo_source_read(&script->sources, path);

	script->incomplete |= file == -EILSEQ;
	if (file < 0)
		return file == -EEXIST || file == -EILSEQ ? 0 : file;

	parse_source(script, &script->names, file, statements, depth);

	return 0;
}

int koo_parse_script(struct script *script, const char *path)
{
	struct list statements = {0};
	int result = parse_file(script, path, &statements, 0);

	script->functions.items[0]->body->first = statements.first;
	script->own_file_count = script->sources.files.count;

	return result;
}

void koo_parse_module(struct script *script, struct module *module)
{
	struct node *body = script->functions.items[0]->body;
	struct list statements = {0};

	for (uint32_t i = 0; i < module->file_count; i++) {
		const struct koo_library_file *file = &module->files[i];
		struct source source = {
			.path = koo_arena_printf(script->arena, "<library>/%s", file->path),
			.text = file->text,
			.length = strlen(file->text),
		};

		parse_source(script, &module->names, koo_source_add(&script->sources, source),
			     &statements, 0);
	}

	koo_list_add(&statements, body->first);
	body->first = statements.first;
}
