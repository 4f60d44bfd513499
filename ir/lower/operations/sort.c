// A stable merge sort of integer keys, with no branch on the data. Groups of eight are placed by counting, in vectors;
// each block is then merged up while it is in the cache; and the passes after that are cut by output position, so that
// tasks are even whatever the keys. The keys, and an argsort's positions, go back and forth between two halves of one
// temporary.
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/shorthand.h"

enum { GROUP = 8, MAX_BLOCK = 8192, MERGE_COST = 4 };

typedef struct {
    FbType type;
    Inst *keys, *ids; // the latter is NULL unless positions are wanted
} Sorted;

static const char *routine_name(const char *stem, Sorted arrays) {
    return format("%s_%s%s", stem, fb_type_name(arrays.type), arrays.ids ? "_with_ids" : "");
}

static Sorted as_parameters(Lowering *l, Sorted like) {
    Sorted own = {like.type, POINTER_PARAMETER(key_type(like.type), "keys"), NULL};
    Inst *ids = POINTER_PARAMETER(FB_I64, "ids");
    if (like.ids) own.ids = ids;
    return own;
}

static void move_all(Lowering *l, Sorted arrays, Inst *to, Inst *from, Inst *count) {
    COPY(AT(arrays.keys, to), AT(arrays.keys, from), count);
    if (arrays.ids) COPY(AT(arrays.ids, to), AT(arrays.ids, from), count);
}

// Variables: what is left of two runs, and of the place where they go.
typedef struct {
    Inst *left, *right, *out;
} Cursor;

// At the back, cursors are just past their elements and the right run wins a tie.
static void merge_one(Lowering *l, Sorted arrays, Cursor cursor, bool is_back) {
    Inst *left = SUB(GET(cursor.left), is_back), *right = SUB(GET(cursor.right), is_back);
    Inst *left_key = LOAD(arrays.keys, left), *right_key = LOAD(arrays.keys, right);
    Inst *takes_right = is_back ? LE(left_key, right_key) : LT(right_key, left_key);
    Inst *out = SUB(GET(cursor.out), is_back), *step = CONVERT(FB_I64, takes_right);
    STORE(arrays.keys, out, SELECT(takes_right, right_key, left_key));
    if (arrays.ids) STORE(arrays.ids, out, LOAD(arrays.ids, SELECT(takes_right, right, left)));
    SET(cursor.left, is_back ? ADD(left, step) : SUB(ADD(left, 1), step));
    SET(cursor.right, is_back ? SUB(ADD(right, 1), step) : ADD(right, step));
    SET(cursor.out, ADD(out, !is_back));
}

// Working from both ends gives the processor two chains at once. Neither can run out within the shorter run's length.
static void merge(Lowering *l, Sorted arrays, Cursor front, Cursor back) {
    LOOP (rounds) {
        Inst *steps = LEAST(SUB(GET(back.left), GET(front.left)), SUB(GET(back.right), GET(front.right)));
        BREAK_IF(EQ(steps, 0), rounds);
        FOR (i, 0, steps) {
            merge_one(l, arrays, front, false);
            merge_one(l, arrays, back, true);
        }
    }
    Inst *rest = SUB(GET(back.out), GET(front.out));
    WHEN (NE(rest, 0))
        move_all(l, arrays, GET(front.out),
                 SELECT(LT(GET(front.left), GET(back.left)), GET(front.left), GET(front.right)), rest);
}

// Where a merge of [start, middle) and [middle, stop) stands once it has reached `position`.
static Cursor cursor_at(Lowering *l, Inst *keys, Inst *const *pair, Inst *position, Inst *shift) {
    Inst *start = pair[0], *middle = pair[1], *stop = pair[2], *sum = ADD(position, middle);
    Inst *low = VARIABLE(MOST(SUB(sum, stop), start), "low"), *high = VARIABLE(LEAST(position, middle), "high");
    LOOP (search) {
        BREAK_IF(LE(GET(high), GET(low)), search);
        Inst *probe = SHR(ADD(GET(low), GET(high)), 1);
        Inst *is_taken = LE(LOAD(keys, probe), LOAD(keys, SUB(SUB(sum, probe), 1)));
        SET(low, SELECT(is_taken, ADD(probe, 1), GET(low)));
        SET(high, SELECT(is_taken, GET(high), probe));
    }
    return (Cursor){low, VARIABLE(SUB(sum, GET(low)), "right"), VARIABLE(ADD(position, shift), "out")};
}

// pass(keys, ids, first, count, run, begin, end, shift) merges the pairs of runs among `count` keys from `first`, and
// writes the part from `begin` up to `end`, `shift` further on.
static Routine *pass_routine(Lowering *l, Sorted like) {
    like.type = key_type(like.type);
    Helper helper = begin_helper(l, routine_name("merge_pass", like), "merges neighbouring runs");
    if (helper.routine) return helper.routine;
    Sorted arrays = as_parameters(l, like);
    Inst *first = NUMBER_PARAMETER("first"), *last = ADD(first, NUMBER_PARAMETER("count")),
         *run = NUMBER_PARAMETER("run");
    Inst *begin = NUMBER_PARAMETER("begin"), *end = ADD(first, NUMBER_PARAMETER("end")),
         *shift = NUMBER_PARAMETER("shift");
    Inst *next = VARIABLE(ADD(first, SUB(begin, REM(begin, MUL(run, 2)))), "start");
    LOOP (pairs) {
        Inst *start = GET(next);
        BREAK_IF(LE(end, start), pairs);
        Inst *pair[] = {start, LEAST(ADD(start, run), last), LEAST(ADD(start, MUL(run, 2)), last)};
        Cursor front = cursor_at(l, arrays.keys, pair, MOST(start, ADD(first, begin)), shift);
        merge(l, arrays, front, cursor_at(l, arrays.keys, pair, LEAST(pair[2], end), shift));
        SET(next, pair[2]);
    }
    return end_helper(l, &helper);
}

// Each key's place in its group is the number that must come before it.
static void place_group(Lowering *l, Sorted arrays, Inst *source, Inst *first, Inst *count) {
    FbType type = key_type(arrays.type);
    Inst *group = write_local(l->writer, type, GROUP, "group"), *places = write_local(l->writer, type, GROUP, "places");
    WHEN (EQ(count, GROUP)) STORE(group, 0, key_of(l, LOAD_LANES(source, first, GROUP), false));
    OTHERWISE () {
        STORE(group, 0, constant(number_type(type, GROUP), scalar_highest(type)));
        FOR (i, 0, count) STORE(group, i.index, key_of(l, LOAD(source, ADD(first, i.index)), false));
    }
    Inst *keys = LOAD_LANES(group, 0, GROUP), *before = constant(keys->type, (Scalar){0});
    for (int i = 0; i < GROUP; i++) {
        Inst *other = LOAD(group, i), *is_later = LT(i, write_iota(l->writer, GROUP));
        before = ADD(before, CONVERT(type, OR(LT(other, keys), AND(EQ(other, keys), is_later))));
    }
    STORE(places, 0, before);
    FOR (i, 0, count) {
        Inst *to = ADD(first, CONVERT(FB_I64, LOAD(places, i.index)));
        STORE(arrays.keys, to, LOAD(group, i.index));
        if (arrays.ids) STORE(arrays.ids, to, ADD(first, i.index));
    }
}

// block(keys, ids, source, begin, end, half) sorts that part of the source into the same part of the first half.
static Routine *block_routine(Lowering *l, Sorted like) {
    Helper helper = begin_helper(l, routine_name("sort_block", like), "sorts a block");
    if (helper.routine) return helper.routine;
    Sorted arrays = as_parameters(l, like);
    Inst *source = POINTER_PARAMETER(like.type, "source"), *begin = NUMBER_PARAMETER("begin");
    Inst *end = NUMBER_PARAMETER("end"), *half = NUMBER_PARAMETER("half"), *count = SUB(end, begin);
    int group = has_device(l) ? 1 : GROUP;
    FOR_STEP (first, begin, end, group) {
        if (group > 1) place_group(l, arrays, source, first.index, LEAST(SUB(end, first.index), GROUP));
        if (group == 1) STORE(arrays.keys, first.index, key_of(l, LOAD(source, first.index), false));
        if (group == 1 && arrays.ids) STORE(arrays.ids, first.index, first.index);
    }

    Inst *run = VARIABLE(group, "run"), *side = VARIABLE(0, "side"), *ids = l->writer->routine->parameters.items[1];
    LOOP (passes) {
        BREAK_IF(LE(count, GET(run)), passes);
        Inst *from = GET(side), *to = SUB(half, from);
        CALL(pass_routine(l, like), arrays.keys, ids, ADD(begin, from), count, GET(run), integer(0), count,
             SUB(to, from));
        SET(side, to);
        INCREASE(run, GET(run));
    }
    WHEN (NE(GET(side), 0)) move_all(l, arrays, begin, ADD(begin, half), count);
    return end_helper(l, &helper);
}

void lower_sort(Lowering *l, const Node *node) {
    const Node *source = node->operands[1];
    Inst *count = inst_of(l, node->operands[0]), *room = room_for_all(l, node->operands, 1, 2);
    Storage keys = new_temporary(l, key_type(source->type), room, node);
    Storage ids = new_temporary(l, FB_I64, node->op == OP_ARGSORT ? room : integer(0), node);
    Sorted arrays = {source->type, keys.pointer, node->op == OP_ARGSORT ? ids.pointer : NULL};

    Inst *block = step_task_length(l, node, count, integer(own_cost(node)), FB_CUT_ANYWHERE);
    if (l->is_host) block = LEAST(block, MAX_BLOCK);
    Task task = begin_task(l, node, count, block);
    CALL(block_routine(l, arrays), keys.pointer, ids.pointer, lowered(l, source)->storage.pointer, task.begin, task.end,
         count);
    end_task(l, task);

    Inst *side = VARIABLE(0, "side"), *length = step_task_length(l, node, count, integer(MERGE_COST), FB_CUT_ANYWHERE);
    if (l->is_host) {
        Inst *runs = VARIABLE(block, "run");
        LOOP (passes) {
            Inst *run = GET(runs), *from = GET(side), *to = SUB(count, from);
            BREAK_IF(LE(count, run), passes);
            task = begin_task(l, node, count, length);
            CALL(pass_routine(l, arrays), keys.pointer, ids.pointer, from, count, run, task.begin, task.end,
                 SUB(to, from));
            end_task(l, task);
            SET(side, to);
            INCREASE(runs, run);
        }
    }

    Storage result = lowered(l, node)->storage = new_storage(l, node);
    Inst *sorted = AT(arrays.ids ? arrays.ids : arrays.keys, GET(side));
    task = begin_task(l, node, count, length);
    FOR_VECTORS (i, SUB(task.end, task.begin), node->type) {
        Inst *at = ADD(task.begin, i.index);
        STORE(result.pointer, at, element_of_key(l, LOAD_LANES(sorted, at, i.step), node->type));
    }
    end_task(l, task);
    release_temporary(l, keys);
    release_temporary(l, ids);
}
