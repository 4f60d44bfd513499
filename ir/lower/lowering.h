// The state of lowering, and the scalars, arrays and regions that all its parts work with. The rest is beside it:
//
//   plan.h, traverse.h, launch.h   a nest becomes loops, and those become a kernel
//   control.h                      branches and sequential loops
//   accumulators/                  running totals, in each order
//   operations/                    the method for each array operation
//   device/, ranks/                what differs on a GPU and under MPI; each is entered through its hooks.h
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

typedef struct Middle Middle; // plan.h
typedef struct Deal Deal;     // ranks/hooks.h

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
static inline int lane_count(const Lowering *l) { return l->lanes ? l->lanes->count : 1; }
static inline Inst *current_mask(const Lowering *l) { return l->lanes ? l->lanes->mask : NULL; }
static inline Inst *real(FbType type, double value) { return constant(number_type(type, 1), (Scalar){.f = value}); }
static inline Inst *truth(bool value) { return constant(number_type(FB_BOOL, 1), (Scalar){.i = value}); }
static inline Inst *zero(FbType type, int lanes) { return constant(number_type(type, lanes), (Scalar){0}); }
static inline Inst *identity(Reduction reduction, FbType type, int lanes) {
    return constant(number_type(type, lanes), reduction_identity(reduction, type));
}
static inline Lane uniform(Inst *value) { return (Lane){value, NULL}; }

// lanes.c

bool varies(const Lowering *l, const Node *node);
int natural_lanes(const Lowering *l, FbType type);

// scalars.c

Lane lane_of(const Lowering *l, const Node *node);
Inst *spread(Lowering *l, Lane lane); // a scalar if uniform, else a vector
Inst *inst_of(Lowering *l, const Node *node);
Lane lane_add(Lowering *l, Lane a, Lane b);
Lane lane_times(Lowering *l, Lane a, Inst *factor);
void lower_scalar(Lowering *l, const Node *node);
void lower_check(Lowering *l, const Node *node);
void fail_unless(Lowering *l, Inst *ok, int site, Inst *const *shown, int count);
Inst *under_mask(Lowering *l, Inst *condition);
void leave_lanes_if(Lowering *l, Inst *condition); // in any running lane
Inst *canonical(Lowering *l, Inst *value);

// elements.c

Inst *product_of(Lowering *l, Node *const *lengths, int count);
Lane offset_of(Lowering *l, const Node *array, Node *const *indices);
void store_element(Lowering *l, Storage array, Lane offset, Inst *value);
void stream_element(Lowering *l, Storage array, Lane offset, Inst *value); // past the caches, if the lanes say so
Inst *outgrows_caches(Lowering *l, FbType type, Inst *count);
void copy_elements(Lowering *l, Storage to, Storage from, Inst *count);
void put_row(Lowering *l, Storage array, Inst *position, const Node *row);
void fill_elements(Lowering *l, Inst *elements, Inst *length, Scalar value);
void lower_index(Lowering *l, const Node *node);
void lower_literal(Lowering *l, const Node *node);

// storage.c

Inst *checked_product(Lowering *l, Inst *const *lengths, int count); // negative if it overflows
Inst *checked_size(Lowering *l, const Node *array);                  // likewise
void fail_if_overflowed(Lowering *l, Inst *product, const Node *blamed);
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

#endif
