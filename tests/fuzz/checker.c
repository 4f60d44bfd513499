// Any program gives sound graphs, or errors that can be printed. These are the steps of pipeline_check(), which would
// bring LLVM with it.
#include "frontend/parse.h"
#include "tests/fuzz/harness/harness.h"
#include "typecheck/classes.h"
#include "typecheck/elaborate.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (memmem(data, size, "import", strlen("import"))) return -1; // it would read real files
    Diagnostics diagnostics = {0};
    Module *module = parse(&diagnostics, source_of(data, size));
    if (!module) return -1;
    Elaboration graphs = elaborate(&diagnostics, module, size % 4 ? FB_CLASS_NONE : FB_CLASS_REPLAY);
    bool is_well_formed = !has_errors(&diagnostics);
    for (int i = -1; is_well_formed && i < graphs.trials.count; i++) {
        Graph *graph = i < 0 ? graphs.program : graphs.trials.items[i];
        graph_verify(graph, "elaborate");
        REQUIRE(check_classes(&diagnostics, graph) || has_errors(&diagnostics));
    }
    REQUIRE(!strchr(diagnostics_text(&diagnostics, false), '\x1b'));
    return 0;
}
