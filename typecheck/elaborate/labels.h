// What inputs, outputs and comparisons ask of labels.c.
#ifndef FB_TYPECHECK_ELABORATE_LABELS_H
#define FB_TYPECHECK_ELABORATE_LABELS_H

#include "typecheck/elaborate/elaborator.h"

// Joins the graph's input at `position` to its numbering. All are entered before any is executed.
void enter_labels(Elaborator *e, const Statement *statement, int position);

// The steps of executing one.
void check_labels_declaration(Elaborator *e, const Statement *statement);
Value numbered_codes(Elaborator *e, int position, Value given);
Value count_of_labels(Elaborator *e, const Statement *statement, int position);

// The numbering whose labels an output is shown with along that axis, or NULL.
const char *numbering_of_axis(const Elaborator *e, Node *array, int axis);
void note_equal_length(Elaborator *e, Node *length, Node *equal);

// The two operands of a comparison, with the code of a string in its place if the other is labels.
const Value *with_label_codes(Elaborator *e, Operator which, const Value *operands, Value room[2]);

// Finishes the comparisons that had to wait for a loop to close. Called after each statement.
void settle_comparisons(Elaborator *e);

#endif
