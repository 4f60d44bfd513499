// An explanation, in the user's terms. Each format prints one.
//
// An *item* is a named value or an operation in one expansion of its text, so a function that is called twice has two
// of each. The picture draws items. The tables have *rows*, which merge the items of one place that agree.
#ifndef FB_DRIVER_EXPLAIN_MODEL_H
#define FB_DRIVER_EXPLAIN_MODEL_H

#include "frontend/syntax.h"
#include "ir/notes.h"
#include "runtime/error.h"
#include "support/map.h"
#include "typecheck/elaborate.h"

typedef enum {
    ITEM_INPUT,
    ITEM_SOURCE,
    ITEM_LENGTH, // named in the type of an input or a source
    ITEM_DECLARATION,
    ITEM_VAR,       // all the values that it takes
    ITEM_PARAMETER, // this and the next two: only with a demand
    ITEM_RESULT,
    ITEM_ASSERT,
    ITEM_OUTPUT,
    ITEM_OPERATION, // order-sensitive
    ITEM_READING,   // of the world: `workers()`, `clock()` or `entropy()`
} ItemKind;

// Why an operation has its order.
typedef enum {
    REASON_DIAL,
    REASON_DEMANDED,
    REASON_HEALED,
    REASON_NO_DEMAND,
    REASON_DISAGREEMENT,
} Reason;

typedef struct Item Item;
typedef VECTOR(Item *) Items;

typedef struct {
    Item *from;
    bool is_rejected;
} Link;

struct Item {
    ItemKind kind;
    int id; // dense, in the order of making
    Span span;
    const char *name;     // of an operation, what it does: "sum", "prod", "reduce"
    const char *function; // the one around it, or NULL
    FbClass class;        // as inferred; of an operation or a reading, what it contributes
    FbGrounding grounding;
    bool is_unblessed; // a source with no @bless
    bool is_trial;     // of a function that is checked on its own
    bool is_rejected;  // on the path to a rejected demand
    VECTOR(Link) reads;
    const Item *user;          // the first top-level value that needs it, or NULL
    Nodes nodes;               // those that stand for it
    int first_time, last_time; // when it was made, counted in names bound
    int mentioned, linked;     // the last walks to mention it and to link to it

    int part;                  // of a tuple, from 1; otherwise 0
    const TypeSyntax *written; // of an input or a source, and of the `k` that it declares
    FbType type;
    int rank;
    const char **lengths; // "?" for one that cannot be named
    FbClass demand;
    bool is_required; // the demand comes from --require
    bool is_unmet;

    Order order;
    Reason reason;
    Items askers; // the demands, or outputs with none, behind the reason; the weakest first
};

typedef struct {
    const Item *item; // the first of them
    int count;
} Row;
typedef VECTOR(Row) Rows;

// The loops of one piece of source.
typedef struct {
    Span span;
    const char *function;
    VECTOR(const LoopNote *) notes; // those that differ
} Piece;

typedef struct {
    Span span;
    const char *name; // or NULL
    bool is_input;
} RankArray;
typedef VECTOR(RankArray) RankArrays;

// How MPI ranks share a piece of source. With several loops, it may be both split and replicated.
typedef struct {
    Span span;
    const char *function;
    bool is_split, is_replicated;
    RankArrays gathered, exchanged;
} Sharing;

typedef struct {
    const char *code;
    Items path; // from what is at fault to the demand
} Rejection;

typedef struct {
    const Source *source;
    const char *focus; // the NAME that it is limited to, or NULL
    bool is_rejected;
    Items items;
    VECTOR(Rejection) rejections;
    const char *processor; // that the loops were compiled for, or NULL if they were not
    VECTOR(Piece *) pieces;
    VECTOR(Sharing *) sharings; // of those that gather, exchange rows, or are long and replicated

    struct Outline *outline;
    int walks, time;
    Map needed; // under a focus, the places of the loops that it needs
} Explanation;

// The graphs must have had their classes checked.
Explanation *explanation_of(const Module *module, Elaboration graphs, bool is_rejected);

// Keeps only the values called `name`, and what they depend on. Fails if there is none.
bool explanation_focus(Explanation *explanation, const Graph *graph, const char *name, FbError *error);

void explanation_add_loops(Explanation *explanation, LoopNotes notes, const char *processor);
void explanation_add_ranks(Explanation *explanation, LoopNotes notes); // of a lowering for ranks

bool explanation_shows(const Explanation *explanation, Span loop);
const char *span_key(Span span); // interned
int compare_loops(Span a, Span b);

// In the order of the text.
Rows value_rows(const Explanation *explanation);
Rows operation_rows(const Explanation *explanation);

const char *explanation_text(const Explanation *explanation);
const char *explanation_json(const Explanation *explanation);
const char *explanation_dot(const Explanation *explanation);
const char *explanation_svg(const Explanation *explanation, FbError *error); // NULL on failure

#endif
