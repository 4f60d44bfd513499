// Reverse-mode differentiation of the array graph, as it is being built and before its classes are checked.
//
// The function's own nodes are walked backwards, and the *adjoint* code is added after them. The adjoint of a nest, a
// branch or a loop is another one, in which the forward work is repeated; what is not needed of that is dropped later.
//
// What a value's adjoint gains is kept as a list of *patches* until it is needed. A patch says what is added where, as
// terms in some loop variables, so leaving a loop only gives it another variable. A read therefore costs what it did
// forwards, and the whole pattern is known by the time that it becomes a sum, a shift or a `sum_by`.
#ifndef FB_TYPECHECK_GRADIENT_GRADIENT_H
#define FB_TYPECHECK_GRADIENT_GRADIENT_H

#include "typecheck/elaborate/elaborator.h"

typedef enum { SOFT_STAIRCASE = 1, SOFT_STEP = 2, SOFT_SIGN = 4 } Family;

// Runs from 0 up to its extent.
typedef struct {
    Node *extent;
    bool is_step; // of a loop
} Variable;

typedef struct Term Term;
typedef VECTOR(Term *) Terms;
typedef VECTOR(Variable *) Variables;

// A scalar expression that is in no region yet. Besides the scalar operations and `call`, there are:
//
//   name    `node` itself
//   param   `variable`
//   index   the array `node` at its operands; with none, the scalar `node`
//   if      (condition, value): the value, or else zero
struct Term {
    Op op;
    FbType type;
    Node *node;
    Variable *variable;
    const Function *function;
    Terms operands;
};

// For every value of the variables at which the guards hold in turn, `value` is added at `indices`.
typedef struct {
    Node *whole; // or else, if this is set, it is added as it is
    Variables variables;
    Terms indices, guards;
    Term *value;
} Patch;

typedef struct {
    Node *target;          // a forward node
    VECTOR(Patch) patches; // in the order in which they add
} Adjoint;

// The adjoints that one region of adjoint code has added to.
typedef struct {
    Map by_target;
    VECTOR(Adjoint *) list;
} Adjoints;

// Keeps a forward value for every step of the loops around it.
typedef struct {
    Node *array;
    Nodes indices;  // those loops' own
    bool is_ragged; // some axis has more room than most steps use
} Tape;

typedef VECTOR(const Region *) Regions;

// The tapes that are being filled, which go round every loop and through every branch on the way to their values.
typedef struct {
    Nodes recorded;
    Regions measured; // or else inner loops, each with a scalar in place of a tape, for its greatest length
    Tape *tapes;
    Map paths;
} Recorder;

typedef struct {
    Elaborator *e;
    Builder *builder;
    unsigned soft;
    Node *temperature;
    bool is_nested; // in the function of another gradient

    const Stretch *function;
    Map points, active, from_bits;
    bool has_select; // or a mask or a branch, so an adjoint of 0 may meet a slope that is not finite
    Map values;      // the latest copy of each forward node
    Map aliases;     // the alias by which adjoint code reads each of the others
    Map tapes;       // of the forward nodes that are read back, and not repeated
    Map hollow;      // arrays whose copies have the wrong elements, since all reads of them are on tapes
    Map rooms;       // the greatest shape of each var whose lengths change
    Adjoints *adjoints;
} Gradient;

// gradient.c

// Gives the gradient of `value` at each of `points`, which are aliases in the builder's region.
Nodes differentiate(Gradient *d, Nodes points, Node *value);
void work_back(Gradient *d, Nodes nodes);
_Noreturn void refuse(const Gradient *d, const Node *node, const char *what, const char *help);

static inline FbType adjoint_type(const Node *node) { return fb_is_float(node->type) ? node->type : FB_F64; }
static inline Node *zero_of(const Gradient *d, FbType type) { return build_constant(d->builder, type, (Scalar){0}); }
static inline Node *real_of(const Gradient *d, FbType type, double value) {
    return build_constant(d->builder, type, (Scalar){.f = value});
}
static inline Node *not_negative(const Gradient *d, Node *length) {
    return build_binary(d->builder, OP_DISTANCE, build_integer(d->builder, 0), length);
}
Node *steady_length(Node *length); // without its names and checks, which may be further in than it is
Node *zeros_of(Gradient *d, FbType type, Node *const *shape, int rank);
Node *with_row(Gradient *d, Node *array, Node *const *place, Node *row); // `place` indexes the axes that `row` lacks
Value ask_prelude(Gradient *d, const char *name, Nodes arguments);       // a NULL one is left out

// activity.c

void find_activity(Gradient *d, Nodes nodes);
Node *source_of(const Gradient *d, Node *node);   // without the names and checks that a derivative passes through
bool is_active(const Gradient *d, Node *node);    // it has an adjoint
unsigned family_of(const Node *node);             // of a jump, and otherwise 0
bool is_from_bits(const Gradient *d, Node *node); // it is an integer that is made from the `bits` of an active float

// masks.c

bool is_fixed_at(const Gradient *d, Node *node, double value);
bool is_mask(const Gradient *d, Node *node);

// repeat.c

Node *recall(Gradient *d, Node *node); // a forward node's, where the builder stands
Node **shape_of(Gradient *d, const Node *node);
Nodes recall_all(Gradient *d, Node *const *nodes, int count);
void repeat_nodes(Gradient *d, Nodes nodes);
Nest repeat_nest(Gradient *d, const Node *nest); // and leaves it open

// With a `count`, it is a `for` of that many steps. A `while` gives the number of its steps.
Node *repeat_loop(Gradient *d, const Node *node, Node *count, const Recorder *recorder);

// record.c

Node *read_tape(Gradient *d, const Tape *tape);
bool is_on_path(const Recorder *recorder, const Node *node);
void record(Gradient *d, const Recorder *recorder, Node *node);              // once it has been repeated
void record_inside(Gradient *d, const Recorder *recorder, const Node *node); // before

// Runs the loop again, for `count` steps, and fills the tapes of `recorded`.
void record_loop(Gradient *d, const Node *loop, Node *count, Nodes recorded);
Node *count_steps(Gradient *d, const Node *loop);

// terms.c

Term *term_of(Node *node);
Term *variable_term(Variable *variable);
Term *new_term(Op op, FbType type, Term *first, Term *second); // `second` may be NULL
Term *index_term(Node *array, Terms indices);
Term *guarded(Terms guards, Term *value);
bool reads_memory(const Term *term);
bool mentions(const Term *term, const Variable *variable);
bool same_term(const Term *a, const Term *b);
Term *substitute(Term *term, const Map *terms);                    // for variables
Node *build_term(Gradient *d, const Term *term, const Map *nodes); // likewise
Variable *new_variable(Node *extent);
void enter_variables(Gradient *d, Nest *nest, Variables variables, Map *nodes);

// Finishes an `if` whose first arm is open, with one result.
Node *finish_choice(Gradient *d, Node *value, Node *otherwise);

// adjoints.c

const Node *read_of_row(const Gradient *d, const Node *generate); // if all that it does is take `x[i]`, or NULL
void add_patch(Gradient *d, Node *target, Patch patch);
void add_whole(Gradient *d, Node *target, Node *adjoint);
Node *take_adjoint(Gradient *d, Node *target); // NULL if it has gained nothing
Node *take_or_zero(Gradient *d, Node *target);
bool take_seeds(Gradient *d, const Node *compound, Nodes *seeds); // each result's adjoint; false if all are NULL
Patch spread_out(Node *array);                                    // as a patch with a variable for each axis

// totals.c

Compound sum_traits(bool is_serial); // of a sum in adjoint code
bool is_added_all_over(Gradient *d, const Adjoint *adjoint);
Node *total_of(Gradient *d, Adjoint *adjoint, Node *total); // from `total` if there is one, and empties it

// leave.c

// Takes the patches of the builder's regions, from `first` in, out of them.
typedef struct Exit Exit;
Exit *begin_exit(Gradient *d, const Region *first, Nodes indices);
Nodes stored_by(const Exit *exit);                         // what must be kept for each value of the indices
Nodes varying_lengths(const Exit *exit);                   // of those. A loop's exit has none.
void give_rooms(Exit *exit, Nodes rooms);                  // for each, a length outside that is at least as great
Node **stored_shape(const Exit *exit, const Node *stored); // of its array, as lengths that are outside

// With an array for each of those, and the builder and `d->adjoints` outside. `condition` is an arm's, or NULL. A
// loop's steps add serially.
void finish_exit(Exit *exit, Nodes arrays, Term *condition, bool is_serial);

// scalars.c, nests.c, control.c

Node *times_slope(Gradient *d, Node *adjoint, Node *slope);
void work_back_scalar(Gradient *d, Node *node, Node *adjoint);
void work_back_generate(Gradient *d, Node *node);
void work_back_nest(Gradient *d, Node *node, Node *adjoint);
void work_back_bulk(Gradient *d, Node *node, Node *adjoint);
void work_back_if(Gradient *d, Node *node);
void work_back_loop(Gradient *d, Node *node);

// room.c. `var` is a parameter of the loop; one whose lengths are steady needs no room, and is left as it is.

bool has_steady_shape(const Node *node, const Region *body);
void find_room(Gradient *d, const Node *loop, Node *count); // and puts the lengths that change on tapes
bool has_room(const Gradient *d, const Node *loop);
Node *resized(Gradient *d, Node *array, Node *const *shape); // cut, or padded with zeros
Node *fitted(Gradient *d, Node *seed, const Node *value);    // to the shape that the value had when it was repeated
Node *greatest(Gradient *d, Node *lengths);
Node *padded(Gradient *d, const Node *var, Node *array);
Node *cropped(Gradient *d, const Node *var, Node *array, const Node *like);

// tapes.c

// What the loop's adjoint must read back. Arrays that need no tape of their own are added to `d->hollow` and `hollow`.
Nodes plan_tapes(Gradient *d, const Node *loop, Nodes *hollow);

#endif
