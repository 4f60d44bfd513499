// Integers that a loop carries in step, such as the lengths of two arrays that it halves, become one. What compares
// them then vanishes, and the arrays are known to be alike.
#include "ir/passes/rewrite.h"

enum { MAX_CARRIED = 64, MAX_STEPS = 64 };

typedef struct {
    const Region *body;
    int first;              // its first carried parameter
    int twins[MAX_CARRIED]; // for each carried value, the earliest that it is still thought to equal
    int steps;
} Guess;

static bool are_alike(Guess *guess, Node *a, Node *b) {
    a = plain(a);
    b = plain(b);
    if (a == b) return true;
    if (a->op != b->op || a->type != b->type || --guess->steps < 0) return false;
    if (a->op == OP_PARAM)
        return a->region == guess->body && b->region == guess->body && a->position >= guess->first &&
               b->position >= guess->first &&
               guess->twins[a->position - guess->first] == guess->twins[b->position - guess->first];
    for (int i = 0; op_is_scalar(a->op) && i < a->operand_count; i++)
        if (!are_alike(guess, a->operands[i], b->operands[i])) return false;
    return op_is_scalar(a->op);
}

// Those that start equal are taken to stay so, until a step does not bear that out.
void find_twins(Rewriter *rewriter, const Node *loop) {
    Nodes results = loop->compound->results;
    Guess guess = {.body = last_region(loop), .first = loop->op == OP_FOR};
    Node *const *initial = loop->operands + guess.first, *const *next = guess.body->results.items;
    if (results.count > MAX_CARRIED) return;
    for (int i = 0; i < results.count; i++) {
        guess.twins[i] = i;
        if (initial[i]->type != FB_I64 || initial[i]->rank > 0) continue;
        for (int k = i - 1; k >= 0; k--)
            if (rewriter->live[results.items[k]->id] && plain(initial[k]) == plain(initial[i])) guess.twins[i] = k;
    }
    for (int i = 0; i < results.count; i++) {
        guess.steps = MAX_STEPS;
        if (are_alike(&guess, next[i], next[guess.twins[i]])) continue;
        guess.twins[i] = i;
        i = -1;
    }
    for (int i = 0; i < results.count; i++) {
        if (guess.twins[i] == i) continue;
        Node *const *params = guess.body->params.items + guess.first;
        map_put(&rewriter->twins, params[i], params[guess.twins[i]]);
        map_put(&rewriter->twins, results.items[i], results.items[guess.twins[i]]);
    }
}
