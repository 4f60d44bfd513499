// The `c` back end: compiles the emitted file as a shared library, and runs it under this process's own runtime, which
// still binds the inputs and words the failures. The file's buffers and threads are its own, as they are for a user.
#include "codegen/c/backend_call.h"
#include "codegen/c/c.h"
#include "runtime/guest.h"
#include "support/cache.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/workspace.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    FbProgram program;
    int (*run)(FbBackendCall *call);
} Loaded;

static FbBackendArray input_of(FbTask *task, const FbInput *input, int position) {
    FbBuffer *buffer = fb_input_buffer(task, position);
    FbBackendArray array = {fb_buffer_data(task, buffer), fb_buffer_bytes(task, buffer), {0}, false};
    fb_buffer_release(task, buffer);
    if (input->kind == FB_INPUT_STRING) return array;
    array.is_given = fb_input_given(task, position);
    for (int axis = 0; axis < input->rank + (input->kind == FB_INPUT_LABELS); axis++)
        array.shape[axis] = fb_input_length(task, position, axis);
    return array;
}

static int32_t hand_over(FbTask *task, int position, const FbBackendArray *output) {
    FbBuffer *buffer = fb_buffer_new(task, output->bytes, 1, -1);
    if (!buffer) return 1;
    memcpy(fb_buffer_data(task, buffer), output->data, (size_t)output->bytes);
    return fb_output(task, position, buffer, output->shape, true);
}

static int32_t enter(FbTask *task, const void *context) {
    const Loaded *loaded = context;
    const FbProgram *program = &loaded->program;
    FbBackendArray *arrays = NEW_ARRAY(FbBackendArray, program->input_count + program->output_count + 1);
    for (int i = 0; i < program->input_count; i++) arrays[i] = input_of(task, &program->inputs[i], i);
    FbBackendCall call = {.workers = (int)fb_workers(task),
                          .grain = fb_guest_grain(task),
                          .inputs = arrays,
                          .outputs = arrays + program->input_count};

    int32_t failed = loaded->run(&call);
    fb_guest_report(task, call.launches, call.workers);
    if (failed && call.is_memory) fb_guest_out_of_memory(task, call.site, call.values[0]);
    if (failed && !call.is_memory)
        fb_fail(task, call.site, call.values[0], call.values[1], call.values[2], call.values[3]);
    for (int i = 0; !failed && i < program->output_count; i++) failed = hand_over(task, i, &call.outputs[i]);
    call.free(call.storage);
    return failed;
}

// Flags in $CC come last, so that they win.
static CommandLine compiler_for(const char *cpu) {
    CommandLine given = command_line_from("CC", "cc"), line = {0};
    int words = 1;
    while (words < given.count && given.items[words][0] != '-') words++;
    for (int i = 0; i < words; i++) PUSH(line, given.items[i]);
    command_line_add_words(&line, "-std=c11 -O2 -shared -fPIC");
#if defined(__x86_64__)
    PUSH(line, format("-march=%s", !cpu ? "native" : strcmp(cpu, "generic") == 0 ? "x86-64" : cpu));
#else
    PUSH(line, format("-mcpu=%s", cpu ? cpu : "native"));
#endif
    for (int i = words; i < given.count; i++) PUSH(line, given.items[i]);
    return line;
}

static bool run_compiler(CommandLine compiler, const char *const *more, int count, const char *input,
                         Process *process) {
    CommandLine line = {0};
    for (int i = 0; i < compiler.count + count; i++)
        PUSH(line, i < compiler.count ? compiler.items[i] : more[i - compiler.count]);
    return process_run(&line, input, process);
}

static bool refuse(const CommandLine *compiler, const Process *process, FbError *error) {
    process_error(process, format("the C compiler `%s`", fb_show_string(compiler->items[0]).text), error);
    error->status = FB_USAGE;
    return fb_error_note(error, "help: --backend c needs Clang, or GCC 12 or later; $CC names it");
}

static bool has_openmp(const Workspace *workspace, CommandLine compiler) {
    const char *words[] = {"-x", "c", "-", "-o", workspace_path(workspace, "probe.so"), "-fopenmp"};
    Process process;
    return run_compiler(compiler, words, COUNT_OF(words),
                        "#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }\n", &process);
}

// The macros that a compiler defines say which it is, and all that `-march=native` comes to here.
static const char *compile(const Workspace *workspace, const char *source, const char *cpu, FbError *error) {
    CommandLine compiler = compiler_for(cpu);
    Process process;
    if (!run_compiler(compiler, (const char *[]){"-dM", "-E", "-x", "c", "-"}, 5, "", &process)) {
        refuse(&compiler, &process, error);
        return NULL;
    }
    CacheKey key = cache_key("c library");
    cache_key_add_string(&key, text_string(&process.output));
    cache_key_add_string(&key, source);
    for (int i = 0; i < compiler.count; i++) cache_key_add_string(&key, compiler.items[i]);
    Text library = {0};
    if (cache_get(&key, &library))
        return workspace_write(workspace, "program.so", library.bytes, library.length, error);

    const char *path = workspace_write(workspace, "program.c", source, strlen(source), error);
    if (!path) return NULL;
    const char *files[] = {path, "-o", workspace_path(workspace, "program.so"), "-lm", "-fopenmp"};
    if (!run_compiler(compiler, files, COUNT_OF(files) - !has_openmp(workspace, compiler), NULL, &process)) {
        refuse(&compiler, &process, error);
        return NULL;
    }
    if (!workspace_read(workspace, "program.so", &library, error)) return NULL;
    cache_put(&key, library.bytes, library.length);
    return files[2];
}

// It is never unloaded, since OpenMP's threads outlive it.
bool c_load(const Unit *unit, Target target, const char *cpu, FbProgram *program, FbError *error) {
    Workspace *workspace = workspace_new(error);
    if (!workspace) return false;
    const char *path = compile(workspace, c_backend_source(unit, target), cpu, error);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL,
         *entry = library ? dlsym(library, "floatyboat_backend_run") : NULL;
    if (path && !entry) fb_error(error, FB_USAGE, "cannot load what the C compiler made: %s", dlerror());
    workspace_remove(workspace);
    if (!entry) return false;

    Loaded *loaded = NEW(Loaded);
    loaded->program = *program = unit->program;
    memcpy((void *)&loaded->run, (const void *)&entry, sizeof entry);
    program->entry = enter;
    program->context = loaded;
    return true;
}
