// The reference interpreter. It walks the checked graph as the elaborator left it, sharing no pass and no lowering
// with the compiler, so that it can judge them.
#ifndef FB_IR_REF_REF_H
#define FB_IR_REF_REF_H

#include "ir/graph.h"

// Free operations follow the schedule model in fold.h, with the run's worker count and these `lanes`. The program
// lives in collected memory, and must be run by a thread that may allocate it.
FbProgram ref_program(const Graph *graph, int lanes);

#endif
