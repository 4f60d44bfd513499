// What can be told of PTX without a GPU: its text, and whether NVIDIA's assembler takes it, where that is installed.
#include "codegen/gpu.h"
#include "driver/pipeline.h"
#include "ir/writer.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/workspace.h"

#include <criterion/criterion.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

TestSuite(ptx, .timeout = 300);

static int matches(const char *text, const char *pattern) {
    regex_t compiled;
    cr_assert_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    int count = 0;
    for (regmatch_t found; regexec(&compiled, text, 1, &found, 0) == 0; text += found.rm_eo) count++;
    regfree(&compiled);
    return count;
}

static const char *assembled(const Unit *unit) {
    static const char ASSEMBLER[] = "/usr/local/cuda/bin/ptxas";
    const char *ptx = ptx_text(unit);
    if (access(ASSEMBLER, X_OK) != 0) return ptx;
    FbError error;
    Workspace *workspace = workspace_new(&error);
    cr_assert(workspace, "%s", error.message);
    CommandLine line = {0};
    command_line_add_words(&line, format("%s -O0 -arch=sm_90 -o /dev/null", ASSEMBLER));
    PUSH(line, workspace_write(workspace, "t.ptx", ptx, strlen(ptx), &error));
    Process process;
    cr_expect(process_run(&line, NULL, &process), "%s", text_string(&process.errors));
    workspace_remove(workspace);
    return ptx;
}

static const char *ptx_of(const char *text) {
    Diagnostics diagnostics = {0};
    Graph *graph = pipeline_check(&diagnostics, source_new("t.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    cr_assert(graph, "%s", diagnostics_text(&diagnostics, false));
    return assembled(pipeline_compile(graph, (Target){.vector_bytes = 16, .has_fma = true, .warp = CUDA_WARP}));
}

// Without `.rn`, the driver may fuse a product into a sum.
Test(ptx, each_operation_is_rounded_by_itself) {
    for (int bits = 32; bits <= 64; bits *= 2) {
        const char *ptx = ptx_of(format("input x: f%d[n]\ninput y: f%d[n]\n"
                                        "exact z := sqrt(x * y + x) / y - 1.0 / x\noutput z\n",
                                        bits, bits));
        static const char *const OPERATIONS[] = {"mul", "add", "sqrt", "div", "rcp", "sub"};
        for (int i = 0; i < COUNT_OF(OPERATIONS); i++)
            cr_expect_gt(matches(ptx, format("\t%s\\.rn\\.f%d", OPERATIONS[i], bits)), 0, "%s", OPERATIONS[i]);
        cr_expect_eq(matches(ptx, "\t(add|sub|mul|div)\\.f(32|64)|\t(fma|mad)\\.[a-z.]*f|\\.ftz|\\.approx|\\.full"), 0);
        cr_expect_gt(matches(ptx, "ld\\.global\\.nc\\.f"), 0);
    }
}

Test(ptx, a_choice_between_zeros_is_no_minimum) {
    const char *ptx = ptx_of("input x: f64[n]\ny := [select(x[i] < 0.0, x[i], 0.0) for i in 0..n]\noutput y\n");
    cr_expect(matches(ptx, "selp\\.f64") > 0 && matches(ptx, "min\\.f64") == 0);
}

Test(ptx, a_product_reads_its_tiles_in_fours) {
    const char *ptx = ptx_of("input a: f32[n, k]\ninput b: f32[k, m]\nc := a @ b\noutput c\n");
    cr_expect_gt(matches(ptx, "ld\\.shared\\.v4\\.f32"), 0);
    cr_expect_eq(matches(ptx, "ld\\.shared\\.(v2\\.)?f32"), 0);
}

Test(ptx, failures_share_one_epilogue) {
    const char *ptx = ptx_of("input x: f64[m]\ninput at: i64[n]\ninput by: i64[n]\n"
                             "y := [x[at[i]] + x[by[i]] for i in 0..n]\noutput y\n");
    cr_expect_eq(matches(ptx, "atom\\.global\\.min\\.u64"), FB_RECORD_PIECES);
}

Test(ptx, every_type_can_be_captured_shared_copied_and_exchanged) {
    Unit *unit = NEW(Unit);
    Writer *w = writer_new(unit, ROUTINE_KERNEL, "all", NULL);
    w->routine->runner = BY_TEAM;
    Inst *member = write_member(w);
    for (FbType type = FB_BOOL; type <= FB_F64; type++) {
        Inst *array = write_parameter(w, pointer_type(type), NULL),
             *given = write_parameter(w, number_type(type, 1), NULL);
        Inst *shared = write_shared(w, type, FB_MAX_TEAM, NULL);
        write_copy(w, shared, array, member);
        write_barrier(w);
        write_store(w, array, member, write_exchange(w, write_load(w, shared, member, 1, NULL), 2), NULL);
        write_store(w, array, integer(FB_MAX_TEAM), given, NULL);
        if (type == FB_I64) write_atomic(w, OP_MIN, array, integer(0), member);
    }
    PUSH(unit->device_kernels, writer_finish(w));
    const char *ptx = assembled(unit);
    cr_expect_eq(matches(ptx, "\\.param \\.u64"), FB_WORD_CAPTURES + 2 * FB_TYPE_COUNT);
    cr_expect_eq(matches(ptx, "shfl\\.sync\\.bfly\\.b32.*, 2, 31, -1;"), FB_TYPE_COUNT + 3); // three have two halves
    cr_expect_eq(matches(ptx, "bar\\.sync"), FB_TYPE_COUNT);
    cr_expect_eq(matches(ptx, "atom\\.global\\.min\\.s64"), 1);
    cr_expect_eq(matches(ptx, "\t(ld|st)\\.[ufb][0-9]"), 0, "each access knows its address space");
}
