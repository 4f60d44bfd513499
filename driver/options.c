// One table gives each option's name and its line in --help. Options may stand anywhere among the other arguments, as
// `--name value` or `--name=value`, until a bare `--`; a later one overrides an earlier one. Those that a compiled
// program also takes are parsed by the runtime.
#include "driver/options.h"

#include "codegen/interface.h"
#include "support/memory.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LANES = 1024, MAX_RANKS = 1 << 20 };

typedef struct {
    Option option;
    const char *name, *value, *help; // a flag has no value
} OptionInfo;

static const OptionInfo table[] = {
    {OPTION_REQUIRE, "--require", "CLASS", "demand replay or exact of every output and assert"},
    {OPTION_BACKEND, "--backend", "NAME",
     "cpu (the default), cuda, vulkan, ref (the interpreter), c (through $CC) or auto"},
    {OPTION_NATIVE_BACKEND, "--backend", "NAME", "cpu (the default), cuda, vulkan or auto"},
    {OPTION_DEVICE, "--device", "DEVICE", "the GPU's number (or part of its name); by default $FLOATYBOAT_DEVICE"},
    {OPTION_WORKERS, "--workers", "N", "threads; by default $FLOATYBOAT_WORKERS, or the usable cores"},
    {OPTION_GRAIN, "--grain", "N", "the fewest elements worth a task; 1 makes small inputs parallel"},
    {OPTION_CPU, "--cpu", "NAME", "the processor to compile for, such as x86-64-v3; by default this one"},
    {OPTION_TARGET, "--target", "TRIPLE",
     "x86_64-linux-gnu, aarch64-linux-gnu or wasm32-wasi; by default this machine"},
    {OPTION_LANES, "--lanes", "N", "with --backend ref: the accumulators of a free sum; 1 by default"},
    {OPTION_FORMAT, "--format", "FORMAT", "text (the default), json, csv or hex"},
    {OPTION_REPORT_FORMAT, "--format", "FORMAT", "text (the default) or json"},
    {OPTION_OUT, "--out", "DIR", "write each output as DIR/NAME.npy instead of printing it"},
    {OPTION_REPORT, "--report", "PATH", "write JSON on what really ran"},
    {OPTION_STAGE, "--stage", "STAGE", "with ir: only the checked `graph`, the `fused` one or the `kernels`"},
    {OPTION_OUTPUT, "-o", "PATH", "write to PATH instead of printing"},
    {OPTION_PRODUCT, "-o", "PATH", "the executable or library to write"},
    {OPTION_SHARED, "--shared", NULL, "make a shared library and its header"},
    {OPTION_NAME, "--name", "PREFIX", "what the C names start with; by default from the file that is written"},
    {OPTION_STDIN, "--stdin", NULL, "read the program from standard input, as if it were in FILE"},
    {OPTION_CHECK_FORMAT, "--format", "FORMAT", "text (the default), json, sarif or github"},
    {OPTION_EXPLAIN_FORMAT, "--format", "FORMAT", "text (the default), json, dot or svg"},
    {OPTION_CLASSES, "--classes", NULL, "also time it as if everything were exact, replay and approx"},
    {OPTION_FIX, "--fix", NULL, "write the classes that repair `escape` errors"},
    {OPTION_BACKENDS, "--backends", "LIST", "the back ends to compare, with commas between; cpu,ref by default"},
    {OPTION_RANKS, "--ranks", "LIST", "also run on these numbers of MPI ranks, such as 1,2,3,5"},
    {OPTION_RECORD, "-o", "PATH", "the record; by default FILE with .golden for .fb"},
    {OPTION_TOLERANCE, "--tolerance", "T", "how far an approx output may move before `test` fails"},
    {OPTION_UPDATE, "--update", NULL, "accept the new results"},
    {OPTION_JUNIT, "--junit", "PATH", "also write the results as JUnit XML"},
    {OPTION_CLEAR, "--clear", NULL, "delete every entry"},
    {OPTION_DEPFILE, "--depfile", "PATH", "with -o: also write a make rule that names the program and its imports"},
};

static bool is_among(Option option, OptionList list) {
    for (; list && *list != OPTION_END; list++)
        if (*list == option) return true;
    return false;
}

const char *options_text(OptionList accepted) {
    Text text = {0};
    for (int i = 0; i < COUNT_OF(table); i++) {
        if (!is_among(table[i].option, accepted)) continue;
        text_print(&text, "  %-17s%s\n", format("%s %s", table[i].name, table[i].value ? table[i].value : ""),
                   table[i].help);
    }
    text_print(&text, "  %-17s%s\n", "-h, --help", "show this help");
    return text_string(&text);
}

int options_choose(const char *what, const char *word, const char *const *choices, int count, FbError *error) {
    Text list = {0};
    for (int i = 0; i < count; i++) {
        if (strcmp(word, choices[i]) == 0) return i;
        text_print(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    }
    fb_error(error, FB_USAGE, "%s must be %s, not `%s`", what, text_string(&list), fb_show_string(word).text);
    const char *closest = closest_word(word, choices, count);
    if (closest) fb_error_note(error, "help: did you mean `%s`?", closest);
    return -1;
}

// What `auto` stands for depends on --device, so it keeps this place among the kinds until every option is read.
static const BackendKind AUTOMATIC = (BackendKind)(BACKEND_VULKAN + 1);

// A command that runs nothing has only the back ends that make their own machine code.
static bool choose_backend(const char *option, const char *value, bool is_native, BackendKind *kind, FbError *error) {
    static const char *const names[] = {"cpu", "cuda", "vulkan", "auto", "ref", "c"};
    const BackendKind kinds[] = {BACKEND_CPU, BACKEND_CUDA, BACKEND_VULKAN, AUTOMATIC, BACKEND_REF, BACKEND_C};
    int choice = options_choose(option, value, names, COUNT_OF(names) - (is_native ? 2 : 0), error);
    if (choice >= 0) *kind = kinds[choice];
    if (choice < 0 && strcmp(value, "c") == 0)
        fb_error_note(error, "help: `floatyboat emit c` writes C that you can compile yourself");
    return choice >= 0;
}

static bool set_backends(Options *options, const char *list, FbError *error) {
    options->backends.count = 0;
    do {
        int length = (int)strcspn(list, ",");
        BackendKind kind = BACKEND_CPU;
        if (!choose_backend("each of --backends", format("%.*s", length, list), false, &kind, error)) return false;
        PUSH(options->backends, kind);
        list += length;
    } while (*list++ == ',');
    return true;
}

static bool set_ranks(Options *options, const char *list, FbError *error) {
    options->ranks.count = 0;
    do {
        int length = (int)strcspn(list, ",");
        int64_t count = 0;
        if (!fb_option_count("each of --ranks", format("%.*s", length, list), MAX_RANKS, &count, error)) return false;
        bool is_new = count > 1;
        for (int i = 0; i < options->ranks.count; i++) is_new &= options->ranks.items[i] != count;
        if (is_new) PUSH(options->ranks, (int)count);
        list += length;
    } while (*list++ == ',');
    return true;
}

static void settle_backends(Options *options) {
    Backend *backend = &options->backend;
    BackendKind *kinds = options->backends.items, automatic = BACKEND_CPU;
    int count = options->backends.count;
    backend->may_fall_back = backend->kind == AUTOMATIC;
    for (int i = 0; i < count; i++) backend->may_fall_back |= kinds[i] == AUTOMATIC;
    if (backend->may_fall_back) automatic = backend_automatic(backend->device, options->target);
    if (backend->kind == AUTOMATIC) backend->kind = automatic;

    options->backends.count = 0;
    for (int i = 0; i < count; i++) {
        BackendKind kind = kinds[i] == AUTOMATIC ? automatic : kinds[i];
        bool is_new = true;
        for (int k = 0; k < options->backends.count; k++) is_new &= kinds[k] != kind;
        if (is_new) kinds[options->backends.count++] = kind;
    }
}

static bool set_tolerance(Options *options, const char *value, FbError *error) {
    char *end = NULL;
    options->has_tolerance = true;
    options->tolerance = strtod(value, &end);
    if (end != value && *end == '\0' && options->tolerance >= 0 && isfinite(options->tolerance)) return true;
    return fb_error(error, FB_USAGE, "--tolerance must be a number from 0 up, not `%s`", fb_show_string(value).text);
}

static bool set_required(Options *options, const char *value, FbError *error) {
    static const char *const names[] = {"replay", "exact"};
    int choice = options_choose("--require", value, names, COUNT_OF(names), error);
    options->required = choice == 0 ? FB_CLASS_REPLAY : FB_CLASS_EXACT;
    return choice >= 0;
}

// Text and JSON are always there. `extra` is the first of two more styles, or STYLE_TEXT for none.
static bool set_style(Options *options, const char *value, Style extra, FbError *error) {
    static const char *const all[] = {"text", "json", "sarif", "github", "dot", "svg"};
    const Style styles[] = {STYLE_TEXT, STYLE_JSON, extra, (Style)(extra + 1)};
    const char *const names[] = {all[styles[0]], all[styles[1]], all[styles[2]], all[styles[3]]};
    int choice = options_choose("--format", value, names, extra == STYLE_TEXT ? 2 : 4, error);
    if (choice >= 0) options->style = styles[choice];
    return choice >= 0;
}

static bool set_stage(Options *options, const char *value, FbError *error) {
    static const char *const names[] = {"graph", "fused", "kernels"};
    static const Stage stages[] = {STAGE_GRAPH, STAGE_FUSED, STAGE_KERNELS};
    int choice = options_choose("--stage", value, names, COUNT_OF(names), error);
    if (choice >= 0) options->stage = stages[choice];
    return choice >= 0;
}

static bool set_lanes(Options *options, const char *value, FbError *error) {
    int64_t lanes = 0;
    if (!fb_option_count("--lanes", value, MAX_LANES, &lanes, error)) return false;
    options->backend.lanes = (int)lanes;
    return true;
}

static bool set_name(Options *options, const char *value, FbError *error) {
    options->name = interface_prefix(value);
    if (strcmp(options->name, value) == 0) return true;
    fb_error(error, FB_USAGE, "--name must be a C identifier that starts with a letter and is not ours, not `%s`",
             fb_show_string(value).text);
    return fb_error_note(error, "help: `%s` would do", fb_show_string(options->name).text);
}

// Takes the option at argv[*index], and leaves *index at the last argument that it used.
static bool take(Options *options, const OptionInfo *info, int argc, char *const *argv, int *index, FbError *error) {
    int start = *index;
    const char *value = "";
    if (!info->value && strchr(argv[start], '=')) return fb_error(error, FB_USAGE, "%s takes no value", info->name);
    if (info->value && fb_option_value(info->name, argc, argv, index, &value, error) != FB_MATCH_TAKEN) return false;
    switch (info->option) {
    case OPTION_REQUIRE: return set_required(options, value, error);
    case OPTION_NATIVE_BACKEND:
    case OPTION_BACKEND:
        options->has_backend = true;
        return choose_backend(info->name, value, info->option == OPTION_NATIVE_BACKEND, &options->backend.kind, error);
    case OPTION_DEVICE: options->backend.device = value; return true;
    case OPTION_BACKENDS: return set_backends(options, value, error);
    case OPTION_RANKS: return set_ranks(options, value, error);
    case OPTION_TOLERANCE: return set_tolerance(options, value, error);
    case OPTION_CLASSES: options->classes = true; return true;
    case OPTION_FIX: options->fix = true; return true;
    case OPTION_UPDATE: options->update = true; return true;
    case OPTION_CLEAR: options->clear = true; return true;
    case OPTION_DEPFILE: options->depfile = value; return true;
    case OPTION_JUNIT: options->junit = value; return true;
    case OPTION_CPU: options->backend.cpu = value; return true;
    case OPTION_LANES: return set_lanes(options, value, error);
    case OPTION_REPORT_FORMAT: return set_style(options, value, STYLE_TEXT, error);
    case OPTION_CHECK_FORMAT: return set_style(options, value, STYLE_SARIF, error);
    case OPTION_EXPLAIN_FORMAT: return set_style(options, value, STYLE_DOT, error);
    case OPTION_STAGE: return set_stage(options, value, error);
    case OPTION_TARGET: options->target = value; return true;
    case OPTION_SHARED: options->shared = true; return true;
    case OPTION_STDIN: options->from_stdin = true; return true;
    case OPTION_NAME: return set_name(options, value, error);
    case OPTION_PRODUCT:
    case OPTION_RECORD:
    case OPTION_OUTPUT: options->output = value; return true;
    case OPTION_WORKERS:
    case OPTION_GRAIN:
    case OPTION_FORMAT:
    case OPTION_OUT:
    case OPTION_REPORT: return fb_options_parse(&options->run, argc, argv, &start, error) == FB_MATCH_TAKEN;
    case OPTION_END: break;
    }
    BUG("no option %d", info->option);
}

static const OptionInfo *find(const char *command, OptionList accepted, const char *argument, FbError *error) {
    const char *name = intern(argument, strcspn(argument, "="));
    const char *names[COUNT_OF(table)];
    int count = 0;
    for (int i = 0; i < COUNT_OF(table); i++) {
        if (!is_among(table[i].option, accepted)) continue;
        if (strcmp(name, table[i].name) == 0) return &table[i];
        names[count++] = table[i].name;
    }
    fb_error(error, FB_USAGE, "`%s` has no option `%s`", command, fb_show_string(name).text);
    const char *closest = closest_word(name, names, count);
    if (closest) {
        fb_error_note(error, "help: did you mean `%s`?", closest);
    } else {
        fb_error_note(error, "help: `floatyboat %s --help` lists its options", command);
    }
    return NULL;
}

bool options_parse(Options *options, const char *command, OptionList accepted, int argc, char *const *argv,
                   FbError *error) {
    *options = (Options){0};
    bool only_words = false;
    for (int i = 0; i < argc; i++) {
        if (only_words || argv[i][0] != '-' || argv[i][1] == '\0') {
            PUSH(options->words, argv[i]);
        } else if (strcmp(argv[i], "--") == 0) {
            only_words = true;
        } else {
            const OptionInfo *info = find(command, accepted, argv[i], error);
            if (!info || !take(options, info, argc, argv, &i, error)) return false;
        }
    }

    bool is_ref = options->backend.kind == BACKEND_REF;
    if (options->backend.lanes && !is_ref && is_among(OPTION_BACKEND, accepted)) {
        fb_error(error, FB_USAGE, "--lanes needs --backend ref");
        return fb_error_note(error, "help: on the cpu back end, the vector width follows --cpu");
    }
    bool may_have_device = options->backend.kind == AUTOMATIC || backend_driver(options->backend.kind);
    if (options->backend.device && !may_have_device && !is_among(OPTION_BACKENDS, accepted))
        return fb_error(error, FB_USAGE, "--device needs --backend cuda, vulkan or auto");
    settle_backends(options);
    // The reference models a schedule, so the machine that it runs on must not choose one.
    if (is_ref && options->run.workers == 0) options->run.workers = 1;
    return true;
}
