// What the interpreter works out before it runs: where each array is read for the last time, and the site under which
// each node reports a failure. A Block mirrors a region and a Step a node, in the same order.
#ifndef FB_IR_REF_PLAN_H
#define FB_IR_REF_PLAN_H

#include "ir/sites.h"

typedef struct Block Block;

typedef struct {
    const Node *node;
    const Block *blocks; // one for each of its regions, or the body of the function that it calls
    Nodes spent;         // arrays that nothing reads once the node has taken its operands
    Nodes finished;      // those that nothing reads once it is done, among them its own values if they are unused
    int memory_site;
    int failure_site; // of a check or a ragged generate
} Step;

struct Block {
    const Region *region;
    Step *steps;
    Nodes unused;   // arrays that it is handed and never reads
    Nodes finished; // those that it keeps to its end
};

// Plans the top region, and adds every site that it needs to `sites`.
const Block *plan_graph(const Graph *graph, Sites *sites);

#endif
