/*
 * What the compiler makes and the VM runs.
 *
 * A frame's registers are its parameters, its other variables, and then temporaries. The frame of
 * the top level is at the bottom of the stack, so its variables are the globals. The instruction
 * that last reads a temporary empties it: a copy left behind would make the next change to that
 * string or array copy it all.
 */
#pragma once

#include "dataplane/koodoo/program.h"

/*
 * A, B and C are registers, G a global and K a constant, all as byte offsets. A jump goes `a` bytes
 * from itself. `place` is a pointer that the VM holds from a PLACE to the instruction that uses it.
 * Each instruction with a _K form has it next in the table, and there takes K for C.
 */
#define KOO_OPCODES(X)                                                                            \
	X(MOVE) /* A = B */                                                                       \
	X(CONSTANT) /* A = K */                                                                   \
	X(CLEAR) /* A = null */                                                                   \
	X(GET_GLOBAL) /* A = G(b) */                                                              \
	X(SET_GLOBAL) /* G(a) = B */                                                              \
	X(GET_REFERRED) /* A = what B refers to */                                                \
	X(REFER) /* A = &B */                                                                     \
	X(REFER_GLOBAL) /* A = &G(b) */                                                           \
	X(ADD) /* A = B + C, and so on in the order of enum koo_operator */                       \
	X(ADD_K)                                                                                  \
	X(SUBTRACT)                                                                               \
	X(SUBTRACT_K)                                                                             \
	X(MULTIPLY)                                                                               \
	X(MULTIPLY_K)                                                                             \
	X(DIVIDE)                                                                                 \
	X(DIVIDE_K)                                                                               \
	X(REMAINDER)                                                                              \
	X(REMAINDER_K)                                                                            \
	X(AND)                                                                                    \
	X(AND_K)                                                                                  \
	X(OR)                                                                                     \
	X(OR_K)                                                                                   \
	X(XOR)                                                                                    \
	X(XOR_K)                                                                                  \
	X(SHIFT_LEFT)                                                                             \
	X(SHIFT_LEFT_K)                                                                           \
	X(SHIFT_RIGHT)                                                                            \
	X(SHIFT_RIGHT_K)                                                                          \
	X(JUMP)                                                                                   \
	X(IF) /* jump if the truth of B is `sense` */                                             \
	X(IF_EQUAL) /* jump if (B == C) is `sense`, and so on */                                  \
	X(IF_EQUAL_K)                                                                             \
	X(IF_LESS)                                                                                \
	X(IF_LESS_K)                                                                              \
	X(IF_AT_MOST)                                                                             \
	X(IF_AT_MOST_K)                                                                           \
	X(IF_GREATER)                                                                             \
	X(IF_GREATER_K)                                                                           \
	X(IF_AT_LEAST)                                                                            \
	X(IF_AT_LEAST_K)                                                                          \
	X(COUNT) /* if B and C are integers and B + 1 < C: B++, and jump */                       \
	X(COUNT_K)                                                                                \
	X(NEXT) /* if B has an element at cursor B+1: C = that, and jump */                       \
	X(ARRAY) /* A = [], with room for b */                                                    \
	X(PUSH) /* append B to A */                                                               \
	X(MAP) /* A = {}, with room for b */                                                      \
	X(LENGTH) /* A = Len(B) */                                                                \
	X(GET) /* A = B[C] */                                                                     \
	X(GET_K)                                                                                  \
	X(SET) /* A[C] = B */                                                                     \
	X(SET_K)                                                                                  \
	X(PLACE) /* place = &B */                                                                 \
	X(PLACE_GLOBAL) /* place = &G(b) */                                                       \
	X(PLACE_ELEMENT) /* place = &(*place)[C] */                                               \
	X(PLACE_ELEMENT_K)                                                                        \
	X(STORE) /* *place = B */                                                                 \
	X(STORE_SUM) /* *place = B + C */                                                         \
	X(ACCUMULATE) /* *place += C */                                                           \
	X(ACCUMULATE_K)                                                                           \
	X(FETCH) /* A = *place */                                                                 \
	X(PLAIN) /* A = built-in c of `count` arguments from B */                                 \
	X(PLAIN_AT) /* likewise, with `place` as the first argument */                            \
	X(REQUEST) /* like PLAIN, for the host to do */                                           \
	X(START) /* likewise, after `start` */                                                    \
	X(LAST_REQUEST) /* a START if its function was started, and else a REQUEST */             \
	X(CALL) /* A = the function c bytes away; B takes the frame's record, arguments follow */ \
	X(ENTER) /* read by CALL: the frame ends at a, its parameters at b, its variables at c */ \
	X(RETURN) /* give B, and empty the registers before c */                                  \
	X(THROW) /* fail, with B as the message */                                                \
	X(RESUME) /* go back to what koo_fiber_call() interrupted */                              \
	X(FINISH)                                                                                 \
	X(TICK) /* only pays its cost: it breaks up long straight code */                         \
	X(COVER) /* note that line a has run */

enum koo_opcode {
#define X(name) OP_##name,
	KOO_OPCODES(X)
#undef X
};

enum {
	KOO_EMPTY_B = 1,
	KOO_EMPTY_C = 2,
};

/* Starting a function of the library starts the request whose result it gives. */
enum koo_manner {
	KOO_CALLED,
	KOO_STARTED,
	KOO_CALLED_LAST, /* by a `return`, in the manner of the function that returns */
};

/* Wide, so that decoding is plain loads and no program is too large for a field. */
struct koo_instruction {
	uint8_t opcode;
	uint8_t empties; /* which operands are temporaries at their last use */
	union {
		bool sense;
		bool keeps_place; /* the next instruction needs `place`, so do not stop between */
		uint8_t count;
		uint8_t manner; /* of a CALL */
	};
	uint8_t cost; /* paid by a jump that is taken, a call, a return and a tick */
	int32_t a;
	int32_t b;
	int32_t c;
};

/* Every program starts with these. */
enum {
	KOO_AT_END, /* a FINISH, where a fiber rests once it has finished or been unwound */
	KOO_AT_HOST_CALL, /* the CALL that a koo_fiber_call() seems to come from */
	KOO_AT_RESUME,
	KOO_AT_TOP_LEVEL, /* the ENTER of the top level */
};

struct koo_function {
	char *name;
	char *folded_name; /* empty for one of the library's */
	uint32_t entry; /* its ENTER */
};

struct koo_line {
	uint32_t file;
	uint32_t line;
};

struct koo_program {
	struct koo_instruction *code;
	struct koo_value *constants;
	const struct koo_builtin **builtins; /* NULL for each that is not called */
	const char **uses; /* see koo_program_uses(); NULL ends it */
	uint32_t builtin_count;
	uint32_t global_count;

	struct koo_line *lines; /* of each instruction */
	struct koo_function *functions; /* in order of entry; the top level is the first */
	uint32_t function_count;
	char **files;
	uint32_t own_file_count; /* the library's follow */

	struct koo_line *covered_lines; /* of each COVER */
	bool *ran;
	uint32_t *cover_order; /* their indexes, by file and line */
	uint32_t cover_count;

	struct koo_zone *zone; /* the local time zone, if a built-in of the program needs it */
	struct heap *heap; /* of the constants */
	struct arena *arena; /* of all the rest */
};
