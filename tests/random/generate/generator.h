// The generator works from the goal: produce() is asked for a value of some type and shape, picks a feature from a
// table, and the feature asks produce() for its operands. A new feature is one function and one row, in expressions.c,
// statements.c or updates.c; or only a row, in elementwise.c, reductions.c, lines.c, free.c, faults.c or
// workload_table.c.
//
// Three things are true by construction.
//
// - Nothing fails. The sizes of every case are chosen first, so each length has known bounds, and an index or a slice
//   is written only where those make it safe.
// - The demands are met. Each top-level statement has one class, ends in declarations of that class, and reads only
//   names that are at least as strong, so no two paths from a sum disagree.
// - The work is bounded. A length is chosen only if the array, times the trips of the loops around it, is affordable.
//
// C does not order the evaluation of arguments, so no call may have two arguments that draw random numbers.
#ifndef FB_TESTS_RANDOM_GENERATE_GENERATOR_H
#define FB_TESTS_RANDOM_GENERATE_GENERATOR_H

#include "support/memory.h"
#include "support/text.h"
#include "tests/random/program.h"

enum { MAX_AXES = 4, SIZES = 3 };

// Sets of element types.
enum {
    BOOLS = 1 << FB_BOOL,
    SIGNED = 1 << FB_I8 | 1 << FB_I16 | 1 << FB_I32 | 1 << FB_I64,
    UNSIGNED = 1 << FB_U8 | 1 << FB_U16 | 1 << FB_U32 | 1 << FB_U64,
    INTEGERS = SIGNED | UNSIGNED,
    FLOATS = 1 << FB_F32 | 1 << FB_F64,
    NUMBERS = INTEGERS | FLOATS,
    ANY_TYPE = NUMBERS | BOOLS,
};

enum { SAME_TYPE = -1 }; // as the result type of a table's row

static inline FbType total_type_of(FbType type) { return fb_is_float(type) || type == FB_U64 ? type : FB_I64; }
static inline bool is_among(FbType type, int types) { return types >> type & 1; }

// Lengths with the same text are equal, since no name is declared twice and the text reads no var.
typedef struct Length {
    const char *text;
    int64_t low[CASES], high[CASES];
    FbClass class;
    const struct Length *within; // one that it never exceeds, whatever the bounds say; or NULL
    const struct Length *base;   // one that it exceeds by just `margin`; or NULL
    int margin;
} Length;

typedef struct {
    FbType type;
    int rank;
    const Length *axes[MAX_AXES];
} Kind;

typedef struct {
    const char *name;
    Kind kind;
    FbClass class;
    const Length *below; // for an index, which is from 0 up to this
    bool is_var;
    bool is_output; // whoever reads it
    int frame;
    int uses;
} Variable;

// It takes a scalar or a vector, and a scalar with a default.
typedef struct {
    const char *name;
    Kind first, result;
    FbType second;
    FbClass class;
    double work[CASES]; // of one call
} UserFunction;

// A feature that opens a scope copies this, and puts the copy back when it is done.
typedef struct {
    VECTOR(Variable *) variables;
    VECTOR(const Length *) lengths;
    VECTOR(const Length *) filled; // known not to be 0 here
    FbClass class;
    int frame;       // only a var of this frame may be assigned
    int depth;       // of the expressions that may still nest
    int index_depth; // of the computed indices that this is inside
    bool is_top;     // outside every block
    double trips[CASES];
} Scope;

typedef struct {
    uint64_t state;
    Program *program;
    Scope scope;
    VECTOR(UserFunction) functions;
    const Length *sizes[SIZES]; // those that are inputs
    int type_weights[FB_TYPE_COUNT];
    bool is_wild; // has NaN, infinities and subnormals in its data
    int name_count;
    int fuel;           // the features that this top-level statement may still use
    double room[CASES]; // the most elements that one operation may touch, over all its trips
    double work[CASES]; // elements touched so far
} Generator;

// Gives an expression of just that kind, which is not flexible; or NULL if the feature does not apply.
typedef const char *Feature(Generator *g, Kind want);

// choice.c

uint64_t random_bits(Generator *g);
int between(Generator *g, int low, int high); // both included
bool chance(Generator *g, int percent);
int weighted(Generator *g, const int *weights, int count); // -1 if all are 0
FbType pick_type(Generator *g, int types);
const char *pick_word(Generator *g, const char *words); // they are separated by commas

// The position of a row of a table, each as likely as its `weight`.
#define PICK_ROW(g, table) pick_row(g, &(table)[0].weight, sizeof(table)[0], COUNT_OF(table))
int pick_row(Generator *g, const int *first_weight, size_t stride, int count);

// Replaces each `$` and the letter after it, from left to right, by what `field` gives for that letter.
const char *fill(const char *pattern, const char *(*field)(char letter, void *context), void *context);

// lengths.c

const Length *length_constant(int value);
const Length *length_affine(const Length *length, int times, int plus, int over); // NULL if it might be negative
const Length *length_sum(const Length *a, const Length *b);
const Length *length_product(const Length *a, const Length *b);
const Length *length_up_to(Generator *g, const char *text, int low, int high);
bool same_length(const Length *a, const Length *b);
bool is_known(const Length *length);                               // has one value in each case
bool fits_in(const Length *inner, int spare, const Length *outer); // inner + spare <= outer
bool is_filled(const Generator *g, const Length *length);

// One that is affordable as another axis of `beside`.
const Length *pick_length(Generator *g, Kind beside);
const Length *pick_long_length(Generator *g, Kind beside);

// kinds.c

Kind scalar_of(FbType type);
Kind vector_of(FbType type, const Length *length);
Kind retyped(Kind kind, FbType type);
Kind with_axis(Kind kind, int axis, const Length *length);
Kind without_axis(Kind kind, int axis);
Kind last_axes(Kind kind, int count);
Kind transposed(Kind kind);
bool same_shape(Kind a, Kind b);
const char *lengths_text(Kind kind);
const char *kind_text(Kind kind);
Kind pick_kind(Generator *g, int types);

// Stands for `kind` in an elementwise operation: often itself, and otherwise some of its last axes.
Kind pick_broadcast(Generator *g, Kind kind);

// scope.c

const char *new_name(Generator *g, const char *stem);
Variable *declare(Generator *g, const char *name, Kind kind);
void declare_index(Generator *g, const char *name, const Length *below);
void open_frame(Generator *g);

// Each as likely as `weigh` says, with a bias towards the recent and the unused. NULL if there is none.
typedef int Weigh(const Generator *g, const Variable *variable, Kind want);
Variable *pick_variable(Generator *g, Weigh *weigh, Kind want);

// Enters a loop of that length, and gives what stands after its `for`.
const char *open_loop(Generator *g, const Length *length);
void repeat_work(Generator *g, const Length *trips);
double element_count(Kind kind, int which);
bool is_affordable(const Generator *g, Kind kind);
void charge(Generator *g, Kind kind, double work_per_element);
bool is_overworked(const Generator *g);
bool is_spent(const Generator *g); // so only leaves may follow

// expressions.c

Feature produce;
const char *converted(const char *text, FbType from, FbType to);

// data.c

const char *flexible_constant(Generator *g, FbType type);
Feature constant, noise;
const char *plainest(Kind kind);
const char *declare_inputs(Generator *g);

// Each adds an input's declaration to `text`. All but the first give its name.
void declare_size(Generator *g, const Length *size, Text *text);
const char *declare_data_input(Generator *g, Kind kind, bool may_default, Text *text);
const char *declare_labels(Generator *g, const Length *length, const char *numbering, Text *text);
const char *declare_dates(Generator *g, const Length *length, Text *text);

// elementwise.c

Feature elementwise;
const char *combine(Generator *g, FbType type, const char *a, const char *b); // reads both

// indexing.c

const char *index_into(Generator *g, const Length *length); // which must be filled
const char *indices_into(Generator *g, const Length *length, Kind shape);

// What selects `part` from an array of kind `whole`, without the brackets; or NULL.
const char *subscripts(Generator *g, Kind whole, Kind part, bool may_gather);
Kind pick_part(Generator *g, Kind whole);
Feature view_of_name, view_of_value, gather, guarded_read, stencil;

// shapes.c

Feature filled_array, range, reversal, transposition, reshaping, concatenation, array_literal;

// comprehensions.c

Feature crossed_reads, comprehension, comprehension_of_rows;
const char *declare_columns(Generator *g);

// An empty result loses the inner lengths that only running would reveal. This puts them back.
const char *with_inner_lengths(Generator *g, const char *text, Kind kind);

// reductions.c

Feature reduction;
const char *dial(Generator *g); // the argument, now and then

// Whether to use a table's row that takes `types` and gives `result`, where `wanted` is.
bool suits(Generator *g, int types, int result, FbType wanted);

// lines.c

Feature scan_or_sort, flat_scan, ranking, search, quantiles, random_numbers;

// groups.c

Feature grouping;
const char *declare_few_groups(Generator *g);
const char *add_at_indices(Generator *g, Variable *target);

// masks.c

Feature of_selection;
const char *declare_masked(Generator *g);
const char *declare_unique(Generator *g);
const char *assign_masked(Generator *g, Variable *target);

// folds.c, products.c, free.c

Feature custom_reduce, custom_scan, matrix_product;
const char *declare_free_operation(Generator *g);

// functions.c

Feature user_call, lambda_call, generic_call;
const char *define_function(Generator *g);

// statements.c

Feature block, conditional, carried_value;
Feature final_value; // of a block
const char *statement(Generator *g);
const char *as_statement(Generator *g, const char *text); // which shrinking may drop
const char *class_prefix(const Generator *g);             // what a declaration here starts with
Variable *declare_value(Generator *g, Kind kind, bool is_var, Text *text);

// Declares an output that nothing may read, so its kind need not be known.
const char *declare_unread(Generator *g, FbClass class, const char *value);

// updates.c

const char *assignment_sign(Generator *g, FbType type);
const char *update(Generator *g, Variable *target);
const char *loop_over(Generator *g, Variable *target);
const char *update_any(Generator *g);
const char *declare_changed_copy(Generator *g);
const char *declare_resized(Generator *g);

// workloads.c

const char *declare_workload(Generator *g, int row);

// faults.c

const char *failing_statements(Generator *g);

#endif
