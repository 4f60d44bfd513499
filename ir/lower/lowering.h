// What the parts of lowering share.
//
// Code is written in one of three settings. In *host* code an array is a counted buffer, and a nest becomes a kernel.
// In a *kernel*, or a nest small enough to be written in place, nests are loops and arrays have fixed places. And
// inside one of those loops, in *lanes*, several iterations run at once: each value is then the same in all lanes,
// linear across them, or a vector, and a branch becomes a mask.
#ifndef FB_IR_LOWER_LOWERING_H
#define FB_IR_LOWER_LOWERING_H

#include "ir/bounds.h"
#include "ir/graph.h"
#include "ir/sites.h"
#include "ir/writer.h"
#include "support/memory.h"
#include "support/text.h"

// A scalar of the graph. If `stride` is set, `value` is lane 0's and each further lane adds `stride`.
typedef struct {
    Inst *value, *stride;
} Lane;

typedef struct {
    Inst *pointer;
    Inst *buffer;      // in host code, unless it is a table
    int lanes;         // more than 1 if each lane has its own array; they are then interleaved
    bool is_unique;    // nothing else refers to it, so it may be written
    bool is_canonical; // its NaNs are the one quiet NaN
    Inst *has_room;    // of scratch: whether the host could allocate it
} Storage;

typedef struct {
    Lane lane;
    Storage storage;
    const Region *owner;    // that must release the array, or NULL
    int uses_left;          // in the owner
    int size;               // of a compound, once counted
    LoopNote *note;         // of a loop, once it has been lowered
    const Node *grows_into; // of a generate's array, the carried one that may take over its place; or NULL
    bool is_output;
    bool is_skipped; // in a pass that needs only some of a level
} Lowered;

enum {
    MAX_LANES = 32,    // other than for a group of the tree order
    CACHE_LINE = 64,   // bytes
    SHORT_EXTENT = 24, // up to this, a loop spends more on starting and finishing than its own vectors save
};

// What holds in the middle of a level's range, away from its first and last few indices.
typedef struct {
    Map values;            // for a node, the earlier one or the constant that it equals there
    VECTOR(Affine) limits; // they all hold where none of these is negative
    Nodes wide;            // and none of these is huge
} Middle;

// Which values differ from lane to lane when a level is vectorised.
typedef struct {
    const Region *level;
    Map varying;
    int count;
    int narrow_count;     // of a second loop, for what the first leaves; or 0
    bool masks_rest;      // that loop also takes the last few, under a mask, and there is no scalar one
    bool is_contiguous;   // no read skips elements, or is of ones too small to load under a mask
    const Middle *middle; // the lanes run only there; or NULL
    Inst *is_streaming;   // whether stores go past the caches just now; or NULL
    Nodes short_extents;  // if there are any, the lanes are used only when all of these turn out short
    Inst *mask;           // the lanes that are running, or NULL for all; at least one is
    Inst *escape; // the loop to leave if a check fails, so that the scalar loop after it finds the first failure
} Lanes;

// The team that runs the kernel being written; see device/device.h. All zeros if there is none.
typedef struct {
    Inst *size, *member;
    bool is_together, is_solo;
    Inst *mailbox;           // shared words, free between any two operations
    Inst *escape, *position; // where a failure goes just now, and what ranks it among the members'
    Inst *has_failed, *failed_at, *failure[1 + FB_SITE_VALUES]; // variables
    int *failures;                                              // how many have been written so far
} Team;

// An array of a device kernel's, which the host allocates once it knows them all.
typedef struct {
    Inst *pointer, *has_room; // promised captures
    Inst *elements;
    bool is_for_each_member;
} Scratch;

// How ranks divide the operation being lowered: by the indices of one axis, from `begin` to `end` on this rank. Unless
// it turns out to be split, every rank takes them all.
typedef struct {
    Inst *is_split;
    Inst *count;         // of indices
    Inst *rows, *offset; // index i goes with row i + offset of so many, to the rank whose share that is in
    int unit;            // the ends are rounded up to multiples of this
    bool is_of_terms;    // of a sweep or a product: the axis is the one that it reduces
    Inst *is_walked;     // of a generate, or NULL: all ranks walk it in step instead, and deal out its reductions
    Inst *begin, *end;
} Deal;

typedef struct {
    Target target;
    Unit *unit;
    Sites sites;
    Lowered *nodes; // by id
    Writer *host, *writer;
    bool is_host;
    const Region *region; // being lowered
    Lanes *lanes;         // or NULL
    struct {
        const Region *level; // the first of its nest, or NULL
        Inst *count, *task_length;
        Insts scratch; // the buffers that it needs
        Map rooms;     // for each length inside it
        Inst *manner;  // on a GPU, as fb_device_launch takes it
        VECTOR(Scratch) parts;
    } launch; // of the kernel being written
    Team team;
    const Deal *deal; // or NULL
    bool is_alone;    // host code for ranks is in a stretch that needs no others, and has all that it reads
    Map helpers, middles;
} Lowering;

static inline Lowered *lowered(const Lowering *l, const Node *node) { return &l->nodes[node->id]; }
static inline bool has_device(const Lowering *l) { return l->target.warp > 0; }
static inline bool is_with_ranks(const Lowering *l) { return l->target.has_ranks && l->is_host && !l->is_alone; }
static inline const Deal *deal_of(const Lowering *l) { return is_with_ranks(l) ? l->deal : NULL; }
static inline int lane_count(const Lowering *l) { return l->lanes ? l->lanes->count : 1; }
static inline Inst *current_mask(const Lowering *l) { return l->lanes ? l->lanes->mask : NULL; }
static inline Inst *real(FbType type, double value) { return constant(number_type(type, 1), (Scalar){.f = value}); }
static inline Inst *truth(bool value) { return constant(number_type(FB_BOOL, 1), (Scalar){.i = value}); }
static inline Lane uniform(Inst *value) { return (Lane){value, NULL}; }

// scalars.c

Lane lane_of(const Lowering *l, const Node *node);
Inst *spread(Lowering *l, Lane lane); // a scalar if uniform, else a vector
Inst *inst_of(Lowering *l, const Node *node);
Lane lane_add(Lowering *l, Lane a, Lane b);
Lane lane_times(Lowering *l, Lane a, Inst *factor);
void lower_scalar(Lowering *l, const Node *node);
void lower_check(Lowering *l, const Node *node);
void fail_unless(Lowering *l, Inst *ok, int site, Inst *const *shown, int count);
void leave_lanes_if(Lowering *l, Inst *condition); // in any running lane
Inst *canonical(Lowering *l, Inst *value);

// elements.c

Inst *product_of(Lowering *l, Node *const *lengths, int count);
Lane offset_of(Lowering *l, const Node *array, Node *const *indices);
Inst *load_element(Lowering *l, Storage array, Lane offset);
void store_element(Lowering *l, Storage array, Lane offset, Inst *value);
void stream_element(Lowering *l, Storage array, Lane offset, Inst *value); // past the caches, if the lanes say so
Inst *outgrows_caches(Lowering *l, FbType type, Inst *count);
void copy_elements(Lowering *l, Storage to, Storage from, Inst *count);
void lower_index(Lowering *l, const Node *node);
void lower_literal(Lowering *l, const Node *node);

// storage.c

Inst *checked_product(Lowering *l, Inst *const *lengths, int count); // negative if it overflows
Inst *checked_size(Lowering *l, const Node *array);                  // likewise
Storage storage_of_buffer(Lowering *l, Inst *buffer, FbType type);
Storage new_buffer(Lowering *l, FbType type, Inst *count, const Node *blamed);
Storage new_storage(Lowering *l, const Node *array);
void release(Lowering *l, Inst *buffer);

// Elements that `blamed` needs while it runs. `count` is host code, so in a kernel it is made of room_for() lengths.
Storage new_temporary(Lowering *l, FbType type, Inst *count, const Node *blamed);
void release_temporary(Lowering *l, Storage storage);

// The two halves of new_storage in a kernel. Want of room is a failure only where the array is really made.
Storage new_place(Lowering *l, const Node *array);
void expect_room(Lowering *l, Storage place, const Node *array);

// The array's storage, to keep: its own if this is its last use, or else a new reference or a copy.
Storage take(Lowering *l, const Node *array);
Storage make_unique(Lowering *l, Storage storage, const Node *array);

// room.c

// Whether the host can work out, before the nest that starts at `level`, the most that a length inside it can be.
bool has_bound(const Node *length, const Region *level);

Inst *bound_before(Lowering *l, const Node *length, const Region *level); // as host code

// That bound for the kernel being written, as host code; in host code, the length itself. It is never negative.
Inst *room_for(Lowering *l, const Node *length);
Inst *room_for_all(Lowering *l, Node *const *lengths, int count, int64_t factor); // their product, or -1 if too large

// helpers.c

// A routine that is written once for each name. If `routine` is set it exists already; otherwise code goes into it
// until end_helper.
typedef struct {
    Routine *routine;
    const char *name;
    Lowering caller;
} Helper;

Helper begin_helper(Lowering *l, const char *name, const char *note);
Routine *end_helper(Lowering *l, const Helper *helper);
void lower_call(Lowering *l, const Node *node);

// regions.c

// Lowers a region's nodes. `adopted` are outer arrays that it now owns. The caller takes the results that it wants to
// keep, calling use_up on each, and then ends the region.
void lower_region(Lowering *l, const Region *region, Nodes adopted);
void lower_node(Lowering *l, const Node *node);
void lower_as_usual(Lowering *l, const Node *node); // once a GPU and ranks have had their say
void note_loop(Lowering *l, const Node *loop);
void use_up(Lowering *l, const Node *value);
void end_region(Lowering *l, const Region *region, Nodes adopted);
bool is_last_use(const Lowering *l, const Node *array);

// control.c, loops.c

// A variable, or for an array its variables or its place, that takes a value from several paths.
typedef struct {
    Inst *variable, *buffer;
    Storage place;
} Join;

Join join_new(Lowering *l, const Node *like);
void join_set_scalar(Lowering *l, Join join, Inst *value);
void join_set_buffer(Lowering *l, Join join, Storage storage);
void join_define(Lowering *l, Join join, const Node *node, bool is_unique);
Inst *under_mask(Lowering *l, Inst *condition);

void lower_if(Lowering *l, const Node *node);
void lower_loop(Lowering *l, const Node *node);
void note_growth(Node *node, void *l); // for each_node, before anything is lowered

// plan.c

int size_of(Lowering *l, const Region *region); // with the levels inside it, and as unrolled
int level_number(const Region *level);
bool is_unrolled(Lowering *l, const Region *loop);
int batch_of(Lowering *l, const Region *level); // how many of its steps are worth writing out together
bool is_plain_loop(const Node *node);           // all of whose code comes from its regions
bool fits_kernel(const Node *nest);
bool is_few_long_reductions(const Node *nest);
bool is_tiny(Lowering *l, const Node *nest);
int collapsible_from(const Node *nest); // the first of the trailing levels that can be one loop
Inst *cost_of(Lowering *l, const Region *level);

// middle.c

const Middle *middle_of(Lowering *l, const Region *level); // NULL if nothing is gained there
Node *value_in(const Middle *middle, const Node *node);    // NULL unless it is another node's; `middle` may be NULL
bool affine_in(const Middle *middle, Affine *sum, Node *node, int64_t factor);
void narrow_to_middle(Lowering *l, const Middle *middle, const Region *level, Inst **begin, Inst **end);

// lanes.c

// What varies if `level` is vectorised, or NULL if it cannot be, or a loop inside it would do better.
Lanes *plan_lanes(Lowering *l, const Region *level, bool is_collapsed);
Lanes *lanes_of_function(Lowering *l, const Region *body, int count); // in which every parameter varies
bool varies(const Lowering *l, const Node *node);
int natural_lanes(const Lowering *l, FbType type);

// traverse.c

typedef struct Traversal Traversal;

// Receives the nest's results, which have been lowered, at a row-major position.
typedef void Sink(Lowering *l, const Traversal *traversal, Lane position);

struct Traversal {
    const Node *nest;
    Sink *sink;
    void *state;
    int depth; // of loops; the last covers all the levels from there on
    int split; // how many loops a kernel's range runs over
    Inst *extents[FB_MAX_RANK];
    Lanes *lanes[FB_MAX_RANK];
    bool may_repeat; // a position may come twice, so the last vector of a row can overlap the one before
    Inst *streams;   // whether the sink's array is too large to stay in the caches; or NULL

    // Inside an outer loop's lanes, or where it is unrolled, the last loop takes this many positions a step while it
    // can, with `in_batch` set.
    int batch;
    bool in_batch;
};

// Only the last loop of a sequence, whose positions must come in order, is vectorised, and all its loops are split.
Traversal plan_traversal(Lowering *l, const Node *nest, bool is_sequence, Sink *sink, void *state);
Inst *range_length(Lowering *l, const Traversal *traversal);
void traverse(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end);     // both NULL for everything
void traverse_from(Lowering *l, const Traversal *traversal, int loop, Inst *outer); // inside the levels before it

// Visits one vector of the positions of a traversal that has one loop and cannot fail.
void traverse_lanes(Lowering *l, const Traversal *traversal, Inst *first, int count);

// Traverses a nest of one level for its last result alone.
void traverse_for_last(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end);

// For a sink that takes one element after another: calls `take` with each lane of the two values, in a loop.
typedef void LaneTaker(Lowering *l, Inst *first, Inst *second, const void *state);
void take_lanes(Lowering *l, Inst *first, Inst *second, LaneTaker *taker, const void *state);

// The plan for such a sink, which leaves out the lanes where there is too little work for them to pay.
Traversal plan_sequence(Lowering *l, const Node *nest, Sink *sink, void *state);

// launch.c

// The range is dealt out in tasks of `task_length`.
Inst *task_length(Lowering *l, const Traversal *traversal, Inst *count, int cut);

void begin_kernel(Lowering *l, const Node *nest, Inst *count, Inst *task_length);
Inst *task_number(Lowering *l);
Inst *kernel_parameter(const Lowering *l, int which);
void end_kernel(Lowering *l);

// A step of an operation that is a kernel in host code, and elsewhere a single task in place.
typedef struct {
    Inst *begin, *end, *number;
    bool is_launched;
} Task;

bool can_launch(const Lowering *l, const Node *node);
Inst *step_task_length(Lowering *l, const Node *node, Inst *count, Inst *cost, int cut);
Inst *step_task_count(Lowering *l, const Node *node, Inst *count, Inst *task_length); // a known 1 unless it can launch
Task begin_task(Lowering *l, const Node *node, Inst *count, Inst *task_length);
void end_task(Lowering *l, Task task);

// Runs a traversal that only writes: as a kernel if it is in host code and can be one, and otherwise here.
void run_traversal(Lowering *l, Traversal *traversal, bool is_parallel);

// generate.c, reduce.c, and a file for each of the others

void put_row(Lowering *l, Storage array, Inst *position, const Node *row);
void lower_generate(Lowering *l, const Node *node);
bool lower_sweep(Lowering *l, const Node *generate); // false if it is not of that kind
void lower_scatter(Lowering *l, const Node *node);
void lower_reduce(Lowering *l, const Node *node);
void lower_true_sum(Lowering *l, const Node *node);
void lower_filter(Lowering *l, const Node *node);
void lower_reduce_kept(Lowering *l, const Node *node);
void lower_group(Lowering *l, const Node *node);
void lower_scan(Lowering *l, const Node *node);
void lower_sort(Lowering *l, const Node *node);
void lower_matmul(Lowering *l, const Node *node);

// device/: for a GPU. The first two give false if the usual lowering will do.

bool lower_on_device(Lowering *l, const Node *loop); // in host code
bool lower_for_team(Lowering *l, const Node *loop);  // that works together
void scan_on_device(Lowering *l, const Node *node);  // this and the next: in any setting
void product_on_device(Lowering *l, const Node *node);

// Runs a traversal that only writes. A range is of all its levels; both its ends are NULL for everything.
void map_on_device(Lowering *l, const Traversal *traversal, Inst *first, Inst *count);
bool divide_if_long(Lowering *l, const Traversal *traversal);

bool is_small_array(const Node *array);           // each thread can have its own
bool is_shared(const Lowering *l, Storage array); // by a team that works together
Storage device_scratch(Lowering *l, FbType type, Inst *elements);
void store_together(Lowering *l, Inst *pointer, Inst *offset, Inst *value);
void copy_together(Lowering *l, Inst *to, Inst *from, Inst *count);
void fail_in_team(Lowering *l, Inst *const *arguments);
void announce_accesses(Lowering *l); // once the host code is complete

// ranks/: for several processes. Lowering for them depends on the graph alone, so ranks may have other processors.

bool lower_on_ranks(Lowering *l, const Node *node);    // false if the usual lowering will do
void gather_results(Lowering *l, const Region *level); // of a nest that all ranks walk together

typedef struct {
    Inst *first, *count;
} Portion;

// This rank's part of `count` positions, of which each index of the deal has as many. With no deal it is all.
Portion own_portion(Lowering *l, Inst *count);

Storage new_piece(Lowering *l, const Node *array); // split if the deal is; with none, as new_storage
Storage unshare_piece(Lowering *l, Storage storage, const Node *array);

// filter.c: a sink for a nest of (value, keep), whose state is a Kept.

typedef struct {
    Inst *values;
    Inst *filled; // a variable
} Kept;

Sink keep_values;
Inst *count_kept(Lowering *l, const Node *nest, Portion portion); // in host code

// tree.c

// A reduction in the tree order, of elements that arrive in sequence.
typedef struct {
    Reduction reduction;
    FbType type;
    int lanes; // of separate reductions
    int parts; // of those, which take their elements at the same times
    Inst *stack, *depth, *count;
    Inst *tile, *filled; // if it is tiled
} Tree;

int tree_group(const Lowering *l, FbType type); // the most elements to add at once

// Only reductions of one lane can be tiled.
Tree tree_begin(Lowering *l, Reduction reduction, FbType type, int lanes, int parts, bool is_tiled);

void tree_limit(const Tree *tree, int64_t most); // elements, which spares a GPU's threads some of the stack

// For each part: one element of each reduction or, for a single reduction, consecutive elements in the lanes of a
// vector. Unless the tree is tiled, their number must divide the number that came before.
void tree_add_each(Lowering *l, const Tree *tree, Inst *const *elements);
void tree_add_subtrees(Lowering *l, const Tree *tree, Inst *const *totals, Inst *size); // likewise, if not tiled
Inst **tree_end_each(Lowering *l, const Tree *tree);

static inline void tree_add(Lowering *l, const Tree *tree, Inst *elements) { tree_add_each(l, tree, &elements); }
static inline Inst *tree_end(Lowering *l, const Tree *tree) { return *tree_end_each(l, tree); }

// The total of a vector's lanes, of the first `count` of them, and of the start of a tile that has room for whole
// groups.
Inst *tree_of_vector(Lowering *l, Reduction reduction, Inst *vector);
Inst *tree_of_first(Lowering *l, Reduction reduction, Inst *vector, Inst *count);
Inst *tree_of_tile(Lowering *l, Reduction reduction, Inst *tile, Inst *count);

// One reduction whose elements are cut into equal, consecutive streams, one for each of the tree's lanes. Each run is
// the next few vectors of a stream.
enum { MAX_STREAMS = 8 };
void tree_add_streams(Lowering *l, const Tree *tree, Inst *const *runs);
Inst *tree_end_streams(Lowering *l, const Tree *tree);

// The reduction of `count` stored elements.
Inst *tree_of_elements(Lowering *l, Reduction reduction, Inst *elements, Inst *count);

// Reduces `count` stored rows of `width` elements, in place, leaving the total in the first.
void tree_of_rows(Lowering *l, Reduction reduction, Inst *rows, Inst *count, Inst *width);

// fold.c

// A reduction in progress, in any order.
typedef struct {
    const Compound *how;
    Inst *total, *position; // variables; the position is of an extreme's first occurrence
    Tree tree;
} Fold;

typedef struct {
    Inst *total, *position;
} Folded;

// Integers that sort as the language orders the elements, with NaN at one end. Only a float's differs from itself.
FbType key_type(FbType type);
Inst *key_of(Lowering *l, Inst *element, bool is_nan_lowest);
Inst *element_of_key(Lowering *l, Inst *key, FbType type);

FbType fold_type(const Node *reduce);
Inst *fold_element(Lowering *l, const Node *reduce, Inst *element); // as fold_type()
Fold fold_begin(Lowering *l, const Node *reduce, int lanes, Inst *first_position);
void fold_add(Lowering *l, const Fold *fold, Folded next); // `next` comes after all that is in the fold
Folded fold_end(Lowering *l, const Fold *fold);

// reduce.c: a fold for each of a reduction's parts, and their totals as its values.
Fold *begin_folds(Lowering *l, const Node *node);
Folded *end_folds(Lowering *l, const Node *node, const Fold *folds);
void define_reduced(Lowering *l, const Node *node, const Folded *totals);

// Elements at hand, which are joined in pairs as they come. A zeroed one is empty.
typedef struct {
    Folded subtrees[16];
    int depth, count;
} Pairing;

void pairing_add(Lowering *l, Reduction reduction, Pairing *pairing, Folded next);
void pairing_chain(Lowering *l, Reduction reduction, Pairing *pairing, Folded next); // from left to right instead
Folded pairing_end(Lowering *l, Reduction reduction, Pairing *pairing);              // leaves it empty

Folded combine(Lowering *l, Reduction reduction, Folded a, Folded b);
Folded combine_lanes(Lowering *l, Reduction reduction, Folded vector, int lanes); // down to that many

// Sums run from -0.0, which changes nothing; one that is still zero at the end is +0.0.
Inst *finished(Lowering *l, Reduction reduction, Inst *total);
Inst *padding(Reduction reduction, FbType type); // so for a sum, this can be the cheaper +0.0

#endif
