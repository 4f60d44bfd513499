// What the parts of lowering for a GPU share. Elements are lowered as for a processor, with no lanes; what differs is
// how a loop is dealt out, and the algorithms that need all the threads.
//
// The code of a kernel is in one of three settings. A *thread* works by itself. A team works *together*: every member
// computes the same scalars, has its own copy of small arrays, and shares larger ones, whose loops are divided between
// the members. In a *solo*, the first member works for the team.
#ifndef FB_IR_LOWER_DEVICE_DEVICE_H
#define FB_IR_LOWER_DEVICE_DEVICE_H

#include "ir/lower/accumulators/fold.h"
#include "ir/lower/device/hooks.h"
#include "ir/lower/launch.h"
#include "ir/lower/shorthand.h"
#include "runtime/device/device.h"

enum {
    MIN_TEAM = 32,
    SMALL_ARRAY = 64,           // elements; each thread can afford its own
    RESIDENT_THREADS = 1 << 18, // about as many as a large device runs at once
    LONG_SERIAL = 4096,         // steps of one chain, beyond which the host is quicker
};

static inline bool is_for_shaders(const Lowering *l) { return l->target.warp == FB_VULKAN_WARP; }

// kernels.c

typedef struct {
    Inst *count;
    Inst *team;          // its size, or NULL for a thread to each task
    Inst *is_for_host;   // of threads that may be long; or NULL
    Inst *at_once;       // NULL leaves it to the scratch
    const Region *level; // the first of the user's that is inside, or NULL
    bool may_be_long;
} DeviceLaunch;

Inst *begin_device_kernel(Lowering *l, const Node *node, DeviceLaunch launch); // gives the task's number
Inst *end_device_kernel(Lowering *l);                                          // and whether the device declined
Inst *device_number(Lowering *l, FbDeviceNumber which);
Inst *fixed_team(Lowering *l); // for the library's algorithms: the largest, unless a grain asks for small tasks

#define DEVICE_KERNEL(name, node, ...)                                                                                 \
    for (Inst * (name) = begin_device_kernel(l, node, (DeviceLaunch){__VA_ARGS__}); name;                              \
         end_device_kernel(l), (name) = NULL)
#define THREADS(name, node, tasks) DEVICE_KERNEL(name, node, .count = (tasks))

// One thread takes all the steps, and it is the host's if they are many.
#define ONE_THREAD(node, steps)                                                                                        \
    DEVICE_KERNEL(only, node, .count = integer(1), .is_for_host = LT(LONG_SERIAL, steps), .may_be_long = true)

// relay.c

// Two buffers that a host loop writes in turn, each pass reading what the one before wrote.
typedef struct {
    Inst *from, *to, *spare; // variables
    Storage halves[2];
} Relay;

// With no `source`, the first pass reads the second half, which the caller fills.
Relay relay_new(Lowering *l, FbType type, Inst *source, Inst *count, const Node *blamed);
void relay_pass(Lowering *l, const Relay *relay);
void relay_release(Lowering *l, const Relay *relay);

// levels.c

// Some consecutive levels of a nest, as one row-major range.
typedef struct {
    const Node *nest;
    int first, end;
} Levels;

static inline Levels all_levels(const Node *nest) { return (Levels){nest, 0, nest->compound->region_count}; }
Inst *count_of_levels(Lowering *l, Levels levels); // negative if it overflows
Inst **indices_at(Lowering *l, Levels levels, Inst *position);
void enter_levels(Lowering *l, Levels levels, Inst *const *indices);
void leave_levels(Lowering *l, Levels levels);
bool is_heavy(Lowering *l, const Region *level); // it has a loop that is not written out, or a large array
int first_heavy(Lowering *l, Levels levels);     // or else the last
bool is_plain_work(Lowering *l, Levels levels);  // light, sure to succeed, and with no effect if repeated
int size_of_levels(Lowering *l, Levels levels);

// Plain work in two halves, so that a thread can compute several elements before it stores any, and their loads
// overlap.
Lane *compute_element(Lowering *l, Levels levels, Inst *const *indices);
void sink_element(Lowering *l, const Traversal *traversal, const Lane *values, Inst *position);

// team.c

void team_begin(Lowering *l, Inst *size);
void team_end(Lowering *l);

// Work for one position of a divided loop, which a failure ends. The team then settles which failure stands.
typedef struct {
    Team before;
    Inst *loop;
} Turn;

Turn begin_turn(Lowering *l, Inst *position, Inst *is_wanted); // the latter may be NULL
void end_turn(Lowering *l, Turn turn);
void settle_failures(Lowering *l, int failures_before);

// A loop that a team divides; or with `is_divided` false, a plain one.
typedef struct {
    Counter counter;
    Turn turn;
    Inst *index;
    int failures_before;
} Share;

Share begin_share(Lowering *l, Inst *count, bool is_divided);
void end_share(Lowering *l, const Share *share);
#define SHARE(name, count, is_divided)                                                                                 \
    for (Share name = begin_share(l, count, is_divided); (name).index; end_share(l, &(name)), (name).index = NULL)

// meeting.c

// One value of each part in every member, joined in the tree order of the members. Each of a part's `each` prefixes is
// joined to all that stands on its member's left.
typedef struct {
    Reduction reduction;
    int parts;
    Folded *totals;
    int each;
    Inst **prefixes;
} Meeting;

void meet_in_warp(Lowering *l, const Meeting *meeting);
void meet_across_warps(Lowering *l, const Meeting *meeting); // after meeting in them
void meet(Lowering *l, const Meeting *meeting);
Inst *tell_team(Lowering *l, Inst *value); // the first member's

// terms.c

// What a reduction reduces.
typedef struct Terms Terms;
struct Terms {
    Reduction reduction;
    bool is_tree;
    FbType type; // as folded
    int parts;
    int run;       // how many a thread takes at a time
    bool is_plain; // one may be computed twice, or for nothing
    void (*read)(Lowering *l, const Terms *terms, Inst *position, Folded *values);

    const Node *nest;
    Inst *arrays[MAX_PARTS], *positions; // the latter is NULL unless the terms are partial results that have them
    Inst *first;                         // the position that the first staged term stands for
};

Terms terms_of_nest(Lowering *l, const Node *reduce);
Terms staged_terms(const Node *reduce, const Storage *arrays, Inst *first);
Terms stored_terms(Reduction reduction, FbType type, Inst *array);

// By a team together; every member gets the totals. `most_rounds` is 0 if it is not known.
Folded *reduce_by_team(Lowering *l, const Terms *terms, Inst *begin, Inst *end, int most_rounds);

// nested.c

bool may_be_many(const Node *nest, int first); // positions, in its levels from that one on
bool has_divisible_loops(const Region *region);
void divide_traversal(Lowering *l, const Traversal *traversal, int first, Inst *outer); // likewise

// map.c

bool takes_ranges(Lowering *l, const Node *nest); // in map_on_device

// staging.c

// A nest's results as arrays, each of its own type unless `types` is given. One that only reads an array is that array,
// and has no buffer. `first` is NULL for the whole nest.
Storage *stage_results(Lowering *l, const Node *nest, const FbType *types, Inst *first, Inst *count);
bool is_stored_already(const Node *nest); // all of them are
void release_staged(Lowering *l, const Node *nest, const Storage *arrays);
Inst *checked_count(Lowering *l, const Node *nest); // of all its levels

// The algorithms, in host code. `node` is what they work for.

// reduce.c
void reduce_on_device(Lowering *l, const Node *node);
Folded *reduce_terms(Lowering *l, const Node *node, const Terms *terms, Inst *count);
void reduce_tiles(Lowering *l, const Node *node, const Terms *terms, Inst *count, Inst *team, int rounds,
                  Inst *const *totals);

// columns.c
bool sweep_on_device(Lowering *l, const Node *generate);
void reduce_rows(Lowering *l, const Node *node, Reduction reduction, Inst *rows, Inst *count, Inst *width,
                 Inst *totals);

// scan.c
void scan_elements(Lowering *l, const Node *node, Reduction reduction, Inst *from, Inst *to, Inst *count);

// sort.c: a stable sort by unsigned keys of at most `largest`. Both relays end with their results in `from`.
void sort_on_device(Lowering *l, const Node *node);
void sort_by_keys(Lowering *l, const Node *node, const Relay *keys, const Relay *cargo, Inst *count, Inst *largest);

// group.c, filter.c, scatter.c, true_sum.c
void group_on_device(Lowering *l, const Node *node);
void filter_on_device(Lowering *l, const Node *node); // also a reduce_kept
void scatter_on_device(Lowering *l, const Node *node);
void true_sum_on_device(Lowering *l, const Node *node);
void add_to_shared_ledger(Lowering *l, Inst *limbs, Inst *own, bool is_wide);

// product.c, product_tiles.c
typedef struct {
    const Node *node;
    Inst *a, *b, *c;
    Inst *rows, *inner, *columns;
    bool is_fused, has_runs;
} Product;

Inst *multiply_tiles(Lowering *l, const Product *product); // gives whether the device declined
Inst *add_product_of(Lowering *l, const Product *product, Inst *total, Inst *a, Inst *b);

#endif
