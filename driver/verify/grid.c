// Lays out the grid. Each back end has a table with a row for each worker count, and a column for each grain (if
// compiled, once for each processor) or each count of lanes (on `ref`). A small input runs every cell. A large one runs
// a diagonal, which still meets every value of each axis, and the whole of a row or column that the user chose. A GPU
// has only grains to vary. Each start of MPI is slow, so a count of ranks gets three schedules.
//
// Nothing here depends on timing, so the same command on the same machine always tries the same schedules.
#include "driver/verify/grid.h"

#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// Odd counts leave tasks of unequal lengths, and eight workers are more than a short array has shares.
static const int64_t WORKERS[] = {1, 2, 3, 8};
static const int64_t GRAINS[] = {0, 1, 7};
static const int64_t DEVICE_GRAINS[] = {0, 1, 1000};
static const int64_t LANES[] = {1, 2, 4, 8};

#if defined(__x86_64__)
static const char *const PROCESSORS[] = {"native", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
#else
static const char *const PROCESSORS[] = {"native"};
#endif

typedef struct {
    VECTOR(int64_t) values;
    int chosen; // the position of the user's value, or -1
} Axis;

// `chosen` is 0 if the user gave none.
static Axis axis_of(const int64_t *usual, int count, int64_t chosen) {
    Axis axis = {.chosen = -1};
    for (int i = 0; i < count; i++) {
        if (chosen && usual[i] == chosen) axis.chosen = i;
        PUSH(axis.values, usual[i]);
    }
    if (chosen && axis.chosen < 0) {
        axis.chosen = count;
        PUSH(axis.values, chosen);
    }
    return axis;
}

static bool is_kept(const Grid *grid, const Axis *rows, int row, const Axis *columns, int column) {
    return !grid->is_thinned || row == rows->chosen || column == columns->chosen ||
           row % columns->values.count == column;
}

static void add_reference(Grid *grid, const Options *options) {
    Axis workers = axis_of(WORKERS, COUNT_OF(WORKERS), options->run.workers);
    Axis lanes = axis_of(LANES, COUNT_OF(LANES), options->backend.lanes);
    for (int column = 0; column < lanes.values.count; column++) {
        Backend backend = {.kind = BACKEND_REF, .lanes = (int)lanes.values.items[column]};
        for (int row = 0; row < workers.values.count; row++) {
            if (!is_kept(grid, &workers, row, &lanes, column)) continue;
            PUSH(grid->schedules, (Schedule){.backend = backend, .workers = (int)workers.values.items[row]});
        }
    }
}

// Adds nothing if an earlier name stood for the same processor.
static bool add_processor(Grid *grid, BackendKind kind, const char *name, const FbOptions *run, const char **reason) {
    Machine *machine = machine_new(name, true, reason);
    if (!machine) return false;
    const char *processor = machine_processor(machine);
    machine_free(machine);
    for (int i = 0; i < grid->schedules.count; i++) {
        const char *earlier = grid->schedules.items[i].processor;
        if (grid->schedules.items[i].backend.kind == kind && strcmp(earlier, processor) == 0) return true;
    }

    Schedule schedule = {.backend = {.kind = kind, .cpu = strcmp(name, "native") == 0 ? NULL : name},
                         .processor = processor};
    Axis workers = axis_of(WORKERS, COUNT_OF(WORKERS), run->workers);
    Axis grains = axis_of(GRAINS, COUNT_OF(GRAINS), run->grain);
    for (int row = 0; row < workers.values.count; row++) {
        for (int column = 0; column < grains.values.count; column++) {
            schedule.workers = (int)workers.values.items[row];
            schedule.grain = grains.values.items[column];
            // One worker has one task, whatever the grain.
            if (schedule.workers == 1 && schedule.grain != 0) continue;
            if (is_kept(grid, &workers, row, &grains, column)) PUSH(grid->schedules, schedule);
        }
    }
    return true;
}

// A C compiler takes seconds, so `c` is tried only for this processor and the one that the user names.
static bool add_compiled(Grid *grid, BackendKind kind, const Options *options, FbError *error) {
    // The count that a plain `run` would take is always tried.
    FbOptions run = options->run;
    if (!fb_options_finish(&run, error)) return false;

    const char *reason = NULL;
    for (int i = 0; i < (kind == BACKEND_C ? 1 : COUNT_OF(PROCESSORS)); i++) {
        if (add_processor(grid, kind, PROCESSORS[i], &run, &reason)) continue;
        if (i == 0) return fb_error(error, FB_USAGE, "the %s back end cannot run: %s", backend_name(kind), reason);
        static const char option[] = "--cpu: ";
        if (string_starts_with(reason, option)) reason += strlen(option);
        PUSH(grid->skipped, (Skipped){PROCESSORS[i], reason});
    }
    if (!options->backend.cpu || add_processor(grid, kind, options->backend.cpu, &run, &reason)) return true;
    return fb_error(error, FB_USAGE, "%s", reason);
}

static bool add_device(Grid *grid, BackendKind kind, const Options *options, FbError *error) {
    Backend backend = {.kind = kind, .device = options->backend.device};
    FbOptions run = options->run;
    if (!fb_options_finish(&run, error) || !backend_has_device(backend, error)) return false;
    Axis grains = axis_of(DEVICE_GRAINS, COUNT_OF(DEVICE_GRAINS), run.grain);
    for (int i = 0; i < grains.values.count; i++)
        PUSH(grid->schedules, (Schedule){.backend = backend, .workers = run.workers, .grain = grains.values.items[i]});
    return true;
}

// Only a small grain splits a small input, and only the default one leaves some arrays whole beside those that are
// split.
static bool add_ranks(Grid *grid, const Options *options, FbError *error) {
    if (options->ranks.count == 0) return true;
    const char *reason = NULL;
    Machine *machine = machine_new(options->backend.cpu, true, &reason);
    if (!machine) return fb_error(error, FB_USAGE, "%s", reason);
    Schedule schedule = {.backend.cpu = options->backend.cpu, .processor = machine_processor(machine)};
    machine_free(machine);

    int64_t grain = options->run.grain ? options->run.grain : 1;
    const int workers[] = {1, 2, options->run.workers ? options->run.workers : 3};
    const int64_t grains[] = {grain, 0, grain};
    for (int i = 0; i < options->ranks.count; i++) {
        schedule.ranks = options->ranks.items[i];
        for (int k = 0; k < COUNT_OF(workers) - (options->run.workers == 1); k++) {
            schedule.workers = workers[k];
            schedule.grain = grains[k];
            PUSH(grid->schedules, schedule);
        }
    }
    return true;
}

// An option that changed nothing would leave its user believing that its value had been tried.
static bool check_used(const Options *options, FbError *error) {
    bool has_ref = options->backends.count == 0, has_processor = has_ref, has_cpu = has_ref, has_gpu = false;
    for (int i = 0; i < options->backends.count; i++) {
        BackendKind kind = options->backends.items[i];
        has_ref |= kind == BACKEND_REF;
        has_processor |= kind == BACKEND_CPU || kind == BACKEND_C;
        has_cpu |= kind == BACKEND_CPU;
        has_gpu |= backend_driver(kind) != NULL;
    }
    const char *need = NULL;
    if (options->backend.device && !has_gpu && !options->backend.may_fall_back)
        need = "--device needs `cuda` or `vulkan`";
    if (options->backend.lanes && !has_ref) need = "--lanes needs `ref`";
    if (options->run.grain && !has_processor && !has_gpu) need = "--grain needs `cpu`";
    if (options->backend.cpu && !has_processor) need = "--cpu needs `cpu`";
    if (options->ranks.count && !has_cpu) need = "--ranks needs `cpu`";
    return !need || fb_error(error, FB_USAGE, "%s among --backends", need);
}

bool grid_plan(Grid *grid, const Options *options, int64_t input_elements, FbError *error) {
    *grid = (Grid){.is_thinned = input_elements > GRID_LARGE_INPUT};
    if (!check_used(options, error)) return false;

    static const BackendKind usual[] = {BACKEND_CPU, BACKEND_REF};
    const BackendKind *kinds = options->backends.count ? options->backends.items : usual;
    int count = options->backends.count ? options->backends.count : COUNT_OF(usual);
    for (int i = 0; i < count; i++) {
        switch (kinds[i]) {
        case BACKEND_REF: add_reference(grid, options); break;
        case BACKEND_C:
        case BACKEND_CPU:
            if (!add_compiled(grid, kinds[i], options, error)) return false;
            break;
        case BACKEND_CUDA:
        case BACKEND_VULKAN:
            if (!add_device(grid, kinds[i], options, error)) return false;
            break;
        }
    }
    return add_ranks(grid, options, error);
}

bool schedules_share_code(const Schedule *a, const Schedule *b) {
    return a->backend.kind == b->backend.kind && a->processor == b->processor && a->backend.lanes == b->backend.lanes;
}

static const char *shell_word(const char *word) {
    Text quoted = {0};
    bool is_plain = true;
    for (const char *at = word; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) != 0;
        text_print(&quoted, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    return is_plain ? word : format("'%s'", text_string(&quoted));
}

const char *schedule_flags(const Schedule *schedule, FbClass required) {
    Text text = {0};
    // A demand chooses orders, so the same schedule without it may give other bits.
    if (required != FB_CLASS_NONE) text_print(&text, "--require %s ", fb_class_name(required));
    text_print(&text, "--backend %s", backend_name(schedule->backend.kind));
    if (schedule->backend.cpu) text_print(&text, " --cpu %s", schedule->backend.cpu);
    if (schedule->backend.device) text_print(&text, " --device %s", shell_word(schedule->backend.device));
    text_print(&text, " --workers %d", schedule->workers);
    if (schedule->grain) text_print(&text, " --grain %" PRId64, schedule->grain);
    if (schedule->backend.lanes) text_print(&text, " --lanes %d", schedule->backend.lanes);
    return text_string(&text);
}

const char *schedule_text(const Schedule *schedule, FbClass required) {
    const char *flags = schedule_flags(schedule, required);
    return schedule->ranks ? format("%s on %d ranks", flags, schedule->ranks) : flags;
}
