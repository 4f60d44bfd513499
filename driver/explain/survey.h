// The state shared while one graph is turned into items.
#ifndef FB_DRIVER_EXPLAIN_SURVEY_H
#define FB_DRIVER_EXPLAIN_SURVEY_H

#include "driver/explain/model.h"
#include "driver/explain/outline.h"
#include "typecheck/classes/analysis.h"

// What is known of one vertex.
typedef struct {
    Item *value;   // the first that it was named as
    Item *origin;  // the operation or reading that it is
    bool is_plain; // a grounded input's length, which every array made from that input reads
    int visit;     // the last walk that came here
    int renamed;   // the last walk whose text mentions another name for it
} Seat;

typedef struct {
    Explanation *explanation;
    const Analysis *analysis;
    const Dependencies *graph;
    Seat *seats;
    Items items;
    Map length_names; // of nodes
} Survey;

// Tells a walk's marks from those of all earlier walks, which saves clearing them.
static inline int survey_new_walk(Survey *survey) { return ++survey->explanation->walks; }

// Adds the vertices that `vertex` reads, and that this walk has not seen, to `pending`.
void survey_push_reads(Survey *survey, int walk, int vertex, Vertices *pending);

const char *length_text(const Survey *survey, Node *length); // lengths.c
void link_items(Survey *survey);                             // links.c
void trace_rejections(Survey *survey);                       // links.c
void find_reasons(Survey *survey);                           // reasons.c

#endif
