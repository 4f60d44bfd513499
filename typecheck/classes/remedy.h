// What to change so that a failed demand holds.
#ifndef FB_TYPECHECK_CLASSES_REMEDY_H
#define FB_TYPECHECK_CLASSES_REMEDY_H

#include "typecheck/classes/analysis.h"

typedef enum {
    REMEDY_NONE,    // no order can help
    REMEDY_CLASS,   // write the class on the statement of each name, in place of any that it has
    REMEDY_DECLARE, // move each operation into a declaration of its own, with the class
    REMEDY_DIAL,    // dial each operation
} RemedyKind;

typedef struct {
    RemedyKind kind;
    FbClass class;
    Vertices places; // names or operations, one for each piece of text to change, in the order of the text
    FbClass weaker;  // the other way out: the demand holds at this class; FB_CLASS_NONE if that is no remedy
} Remedy;

// Where remedies are tried; the faults of one analysis share it. A zeroed one is new.
typedef struct {
    Analysis *changed;
    int64_t effort; // vertices analysed so far
} Workbench;

// Either way out repairs the fault and makes no other demand fail.
Remedy find_remedy(Workbench *bench, const Analysis *analysis, const Fault *fault);

#endif
