// Hand-written kernels as shaders, on Vulkan: what GLSL has no words for, and the limit on steps.
#include "codegen/gpu.h"
#include "ir/writer.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/unit/driver_fixture.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_silence(void) {
    const char *text = stop_listening();
    cr_expect_str_empty(text, "%s", text);
}

TestSuite(glsl, .init = start_listening, .fini = expect_silence, .timeout = 300);

enum { THREADS = 64, WILD = 45 }; // an offset of 2^WILD elements is in no buffer

// A kernel of one array, which starts as -1 throughout, and then of any other captures.
typedef struct {
    Writer *writer;
    Inst *task, *out;
    FbDeviceKernel kernel;
    FbDeviceCode code;
    FbDevice *device;
    struct {
        uint64_t record[FB_RECORD_WORDS];
        int64_t out[2 * THREADS];
    } memory;
} Trial;

static Trial *begin(Runner runner, const char *name) {
    Trial *trial = NEW(Trial);
    trial->writer = writer_new(NEW(Unit), ROUTINE_KERNEL, name, name);
    trial->writer->routine->runner = runner;
    trial->task = trial->writer->routine->parameters.items[KERNEL_BEGIN];
    trial->out = write_parameter(trial->writer, pointer_type(FB_I64), name);
    return trial;
}

static void finish(Trial *trial, bool may_be_long) {
    Routine *routine = writer_finish(trial->writer);
    routine->may_be_long = may_be_long;
    trial->kernel = (FbDeviceKernel){.may_be_long = may_be_long, .spirv = spirv_of(glsl_text(routine))};
    trial->code =
        (FbDeviceCode){.driver = &fb_vulkan, .kernels = &trial->kernel, .kernel_count = 1, .probe = probe_spirv()};
    trial->device = opened(&trial->code);
}

static void run(Trial *trial, uint64_t first, int tasks, const uint64_t *captures, int count) {
    FbDevice *device = trial->device;
    FbDeviceMemory memory = allocated(device, sizeof trial->memory);
    uint64_t words[FB_MAX_WORDS] = {memory.address, first, (uint64_t)tasks,
                                    memory.address + sizeof trial->memory.record};
    for (int i = 0; i < count; i++) words[FB_WORD_CAPTURES + 1 + i] = captures[i];
    int groups = trial->writer->routine->runner == BY_TEAM ? tasks : (tasks + THREADS - 1) / THREADS;
    memset(&trial->memory, 0xff, sizeof trial->memory);
    FbError error;
    cr_assert(fb_vulkan.upload(device, memory, 0, &trial->memory, sizeof trial->memory, &error) &&
                  fb_vulkan.launch(device, 0, words, FB_WORD_CAPTURES + 1 + count, groups, THREADS, &error) &&
                  fb_vulkan.download(device, &trial->memory, memory, 0, sizeof trial->memory, &error),
              "%s", error.message);
    fb_vulkan.release(device, memory);
}

static Inst *capture(Trial *trial) { return write_parameter(trial->writer, number_type(FB_I64, 1), NULL); }
static Inst *load(Writer *w, Inst *pointer, Inst *offset) { return write_load(w, pointer, offset, 1, NULL); }
static Inst *plus(Writer *w, Inst *a, Inst *b) { return write_binary(w, OP_ADD, a, b); }
static bool was_spent(const Trial *trial) { return trial->memory.record[FB_RECORD_SPENT] == 0; }

// A step that no driver can turn a loop of into a formula.
static int64_t stirred(int64_t value) { return (int64_t)(3 * (uint64_t)value + 1); }

static void write_stir(Writer *w, Inst *variable) {
    write_set(w, variable, write_binary_with(w, OP_ADD, write_binary_with(w, OP_MUL, write_get(w, variable), 3), 1));
}

// Gives the depth of the loop that a break is leaving, if that is outside this one, and otherwise 4.
static int model_loop(int depth, int task, uint64_t *state) {
    int left = 4;
    for (int i = 0; i < 3 && left > depth; i++) {
        if (depth == 3) *state = (uint64_t)stirred((int64_t)*state);
        left = depth == 3 ? (int)((*state + (uint64_t)task) & 15) : model_loop(depth + 1, task, state);
    }
    if (left < depth) return left;
    *state += (uint64_t)depth;
    return 4;
}

Test(glsl, a_break_leaves_several_loops) {
    Trial *trial = begin(BY_THREAD, "k");
    Writer *w = trial->writer;
    Inst *state = write_assigned(w, integer(0), NULL);
    Counter loops[4];
    for (int i = 0; i < 4; i++) loops[i] = write_counting(w, integer(0), integer(3));
    write_stir(w, state);
    Inst *low = write_binary_with(w, OP_AND, plus(w, write_get(w, state), trial->task), 15);
    for (int i = 0; i < 4; i++) write_break_if(w, write_binary_with(w, OP_EQ, low, i), loops[i].loop);
    for (int i = 3; i >= 0; i--) {
        write_counted(w, loops[i]);
        write_set(w, state, write_binary_with(w, OP_ADD, write_get(w, state), i));
    }
    write_store(w, trial->out, trial->task, write_get(w, state), NULL);
    finish(trial, false);
    run(trial, 0, 50, NULL, 0);
    for (int task = 0; task < 50; task++) {
        uint64_t expected = 0;
        model_loop(0, task, &expected);
        cr_expect_eq(trial->memory.out[task], (int64_t)expected, "task %d", task);
    }
    cr_expect_eq(trial->memory.out[50], -1);
    fb_vulkan.close(trial->device);
}

Test(glsl, a_helper_takes_pointers_to_anything) {
    for (FbType type = FB_BOOL; type <= FB_F64; type++) {
        Trial *trial = begin(BY_TEAM, "k");
        Writer *w = trial->writer, *h = writer_new(w->unit, ROUTINE_HELPER, "mover", "copies two");
        Inst *to = write_parameter(h, pointer_type(type), "to"), *from = write_parameter(h, pointer_type(type), "from");
        write_copy(h, to, write_offset(h, from, integer(1)), integer(2));
        write_return(h, load(h, to, integer(1)));
        Routine *mover = writer_finish(h);

        Scalar elements[5];
        for (int i = 0; i < 5; i++) elements[i] = scalar_convert((Scalar){.i = -i}, FB_I64, type);
        Inst *member = write_member(w), *own = write_binary_with(w, OP_MUL, member, 3);
        Inst *table = write_offset(w, write_table(w, type, elements, 5), write_binary_with(w, OP_AND, member, 1));
        Inst *local = write_local(w, type, 3, NULL),
             *shared = write_offset(w, write_shared(w, type, 3 * THREADS, NULL), own);
        write_call(w, mover, (Inst *[]){write_offset(w, local, integer(1)), table});
        write_call(w, mover, (Inst *[]){write_offset(w, shared, integer(1)), local});
        Inst *last = write_exchange(w, write_call(w, mover, (Inst *[]){local, shared}), 1);
        write_store(w, trial->out, member, write_convert(w, OP_CONVERT, FB_I64, last), NULL);
        finish(trial, false);
        run(trial, 0, 1, NULL, 0);
        for (int i = 0; i < THREADS; i++)
            cr_expect_eq(trial->memory.out[i], scalar_convert(elements[3 - i % 2], type, FB_I64).i, "%s",
                         fb_type_name(type));
        fb_vulkan.close(trial->device);
    }
}

Test(glsl, an_index_that_is_never_reached_may_be_out_of_range) {
    Trial *trial = begin(BY_THREAD, "k");
    Writer *w = trial->writer;
    Inst *second = write_offset(w, write_local(w, FB_I64, 2, NULL), integer(1));
    write_store(w, second, integer(0), integer(7), NULL);
    write_if(w, write_binary_with(w, OP_LT, trial->task, 0));
    write_store(w, second, integer(1), load(w, second, integer(-2)), NULL);
    write_end(w);
    write_store(w, trial->out, trial->task, load(w, second->operands[0], integer(1)), NULL);
    finish(trial, false);
    run(trial, 0, 1, NULL, 0);
    cr_expect_eq(trial->memory.out[0], 7);
    fb_vulkan.close(trial->device);
}

static const char *const NAMES[] = {
    "main",
    "in",
    "out",
    "input",
    "output",
    "sample",
    "shared",
    "buffer",
    "precise",
    "filter",
    "active",
    "mix",
    "abs",
    "int",
    "uint",
    "vec3",
    "gl",
    "gl_",
    "GL_core_profile",
    "gl_WorkGroupID",
    "__LINE__",
    "a__b",
    "a_b",
    "a_b_",
    "_",
    "t",
    "t",
    "t2",
    "i",
    "count",
    "task",
    "worker",
    "fb_words",
    "fb_task",
    "fb_0_array",
    "f64_add",
    "FB_WORD_FIRST",
    "9",
    "é\\",
    "x */ y\n#error",
    "$T",
    "",
};

// A variable and an array of each name, and a capture, which is of each type in turn.
static Trial *named_trial(bool is_plain) {
    Trial *trial = begin(BY_THREAD, is_plain ? "k" : "gl__main \\\n#error fb_zero $T \\");
    Writer *w = trial->writer;
    for (int i = 0; i <= COUNT_OF(NAMES); i++) {
        const char *name = is_plain ? "x" : i < COUNT_OF(NAMES) ? NAMES[i] : format("n%02000d", 0);
        write_note(w, name);
        Inst *given = write_parameter(w, number_type((FbType)(i % FB_TYPE_COUNT), 1), name),
             *array = write_local(w, FB_I64, 2, name);
        write_store(w, array, trial->task, write_convert(w, OP_CONVERT, FB_I64, given), NULL);
        Inst *variable = write_assigned(w, load(w, array, trial->task), name);
        write_store(w, trial->out, integer(i), write_binary_with(w, OP_MIN, write_get(w, variable), INT64_MAX - 1),
                    NULL);
    }
    finish(trial, false);
    return trial;
}

Test(glsl, names_change_nothing_and_captures_keep_their_types) {
    Trial *trial = named_trial(false), *plain = named_trial(true);
    FbSpirv a = trial->kernel.spirv, b = plain->kernel.spirv;
    cr_expect(a.count == b.count && memcmp(a.words, b.words, a.count * sizeof *a.words) == 0);

    uint64_t captures[COUNT_OF(NAMES) + 1];
    int64_t expected[COUNT_OF(captures)];
    for (int i = 0; i < COUNT_OF(captures); i++) {
        FbType type = (FbType)(i % FB_TYPE_COUNT);
        Scalar value = scalar_convert((Scalar){.i = -i}, FB_I64, type);
        captures[i] = scalar_bits(value, type) & UINT64_MAX >> (64 - 8 * fb_type_size(type));
        expected[i] = scalar_convert(value, type, FB_I64).i;
    }
    run(trial, 0, 1, captures, COUNT_OF(captures));
    cr_expect_arr_eq(trial->memory.out, expected, sizeof expected);
    fb_vulkan.close(trial->device);
    fb_vulkan.close(plain->device);
}

Test(glsl, the_lowest_failure_is_recorded_whole) {
    const int64_t first = INT64_C(1) << 40, shown[] = {70001, -2, INT64_MIN, 0x0123456789abcdef};
    Trial *trial = begin(BY_THREAD, "k");
    Writer *w = trial->writer;
    Counter counter = write_counting(w, integer(0), integer(4));
    write_if(w, write_binary_with(w, OP_LT, plus(w, trial->task, counter.index), first + 40));
    write_store(w, trial->out, w->routine->parameters.items[KERNEL_WORKER], counter.index, NULL);
    write_end(w);
    write_otherwise(w);
    write_runtime(
        w, SERVICE_FAIL, void_type(),
        (Inst *[]){integer(shown[0]), integer(shown[1]), integer(shown[2]), integer(shown[3]), counter.index});
    write_end(w);
    write_counted(w, counter);
    finish(trial, false);
    run(trial, (uint64_t)first, 100, NULL, 0);
    for (int i = 0; i < FB_RECORD_PIECES; i++) {
        uint64_t piece = (uint16_t)((uint64_t)(i < 16 ? shown[i / 4] : 3) >> i % 4 * FB_PIECE_BITS);
        cr_expect_eq(trial->memory.record[i], (uint64_t)(first + 37) << FB_PIECE_BITS | piece, "piece %d", i);
    }
    cr_expect_arr_eq(&trial->memory.out[36], ((int64_t[]){3, 2, 1, 0, -1}), 5 * sizeof(int64_t));
    fb_vulkan.close(trial->device);
}

// Each of sixteen neighbours has a loop of its own, which holds another that nobody enters.
static Trial *divergent_trial(bool may_be_long) {
    Trial *trial = begin(BY_THREAD, "k");
    Writer *w = trial->writer;
    Inst *passes = capture(trial), *state = write_assigned(w, trial->task, NULL);
    for (int i = 0; i < 16; i++) {
        write_if(w, write_binary_with(w, OP_EQ, write_binary_with(w, OP_AND, trial->task, 15), i));
        Counter outer = write_counting(w, integer(0), passes);
        write_stir(w, state);
        write_if(w, write_binary(w, OP_LT, plus(w, outer.index, passes), trial->task));
        Counter inner = write_counting(w, integer(0), trial->task);
        write_stir(w, state);
        write_counted(w, inner);
        write_end(w);
        write_counted(w, outer);
        write_end(w);
    }
    write_store(w, trial->out, trial->task, write_get(w, state), NULL);
    finish(trial, may_be_long);
    return trial;
}

static int right_results(Trial *trial, int passes) {
    int count = 0;
    run(trial, 0, THREADS, &(uint64_t){(uint64_t)passes}, 1);
    for (int task = 0; task < THREADS; task++) {
        int64_t expected = task;
        for (int i = 0; i < passes; i++) expected = stirred(expected);
        count += trial->memory.out[task] == expected;
    }
    return count;
}

Test(glsl, threads_are_spent_before_their_loops_are_cut_short) {
    Trial *counted = divergent_trial(true), *uncounted = divergent_trial(false);
    int limit = counted->device->step_limit;
    cr_expect_eq(right_results(counted, limit ? limit / 2 - 20 : 100000), THREADS);
    cr_expect(!was_spent(counted));
    if (limit) {
        cr_expect_lt(right_results(uncounted, limit * 11 / 10), THREADS);
        cr_expect_eq(right_results(counted, limit / 2), 0);
        cr_expect(was_spent(counted) && counted->memory.out[0] == -1);
    }
    fb_vulkan.close(counted->device);
    fb_vulkan.close(uncounted->device);
}

// An offset that is `member` if the loop finishes, and otherwise wild. Only member 41 has far to go.
static Inst *write_slow_offset(Writer *w, Inst *member, Inst *passes) {
    Inst *end = write_select(w, write_binary_with(w, OP_EQ, member, 41), passes, integer(1));
    Counter counter = write_counting(w, integer(0), end);
    write_counted(w, counter);
    return plus(w, member,
                write_binary_with(w, OP_SHL, write_binary(w, OP_SUB, end, write_get(w, counter.variable)), WILD));
}

Test(glsl, a_spent_member_leads_nobody_astray) {
    for (int by_barrier = 0; by_barrier < 2; by_barrier++) {
        Trial *trial = begin(BY_TEAM, "k");
        Writer *w = trial->writer;
        Inst *passes = capture(trial), *member = write_member(w), *shared = write_shared(w, FB_I64, THREADS, NULL);
        Counter rounds = write_counting(w, integer(0), integer(3));
        write_store(w, shared, member, integer(INT64_C(1) << WILD), NULL);
        Inst *place = write_slow_offset(w, member, passes);
        if (by_barrier) {
            write_store(w, shared, member, place, NULL);
            write_barrier(w);
            place = load(w, shared, write_binary_with(w, OP_XOR, member, THREADS - 1));
            write_barrier(w);
        } else {
            place = write_exchange(w, write_exchange(w, place, 1), 2);
        }
        // Exchanged and back, so that the driver cannot move the load under the store's guard.
        Inst *before = write_exchange(w, write_exchange(w, load(w, trial->out, place), 1), 1);
        write_store(w, trial->out, place, plus(w, before, member), NULL);
        write_atomic(w, OP_ADD, trial->out, write_binary_with(w, OP_OR, place, THREADS), integer(2));
        write_counted(w, rounds);
        finish(trial, true);

        run(trial, 0, 1, &(uint64_t){100}, 1);
        cr_expect(!was_spent(trial));
        for (int i = 0; i < THREADS; i++) {
            cr_expect_eq(trial->memory.out[i], 3 * (i ^ (by_barrier ? THREADS - 1 : 3)) - 1);
            cr_expect_eq(trial->memory.out[THREADS + i], 5);
        }
        run(trial, 0, 1, &(uint64_t){100000}, 1);
        cr_expect_eq(was_spent(trial), trial->device->step_limit != 0);
        fb_vulkan.close(trial->device);
    }
}
