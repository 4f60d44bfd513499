// What is known of i64 values without running the program: an interval for each, and their form as sums of others.
#ifndef FB_IR_BOUNDS_H
#define FB_IR_BOUNDS_H

#include "ir/build.h"

// Sets `low` and `high` from the node's operands.
void set_bounds(Node *node);

// Whether the node counts along one axis, and so is at most its extent.
bool is_count(const Node *node);

enum { MAX_TERMS = 12 };

// constant + the sum of factor * atom. No two atoms have the same plain() and no factor is 0.
typedef struct {
    int64_t constant;
    int count;
    struct {
        Node *atom;
        int64_t factor;
    } terms[MAX_TERMS];
} Affine;

typedef enum {
    AFFINE_WRAPPING, // equal to the value modulo 2^64
    AFFINE_EXACT,    // equal to it: arithmetic that might overflow stays an atom
} AffineKind;

// Adds factor * node to `sum`. False, leaving `sum` unusable, if the result does not fit an Affine.
bool affine_add(Affine *sum, Node *node, int64_t factor, AffineKind kind);

// Removes the term of `atom`, and gives its factor or 0.
int64_t affine_take(Affine *sum, const Node *atom);

Node *affine_build(Builder *builder, const Affine *sum);

// left - right, with what they share cancelled.
Node *build_difference(Builder *builder, Node *left, Node *right);

bool known_equal(Node *a, Node *b);
bool known_same_shape(const Node *a, const Node *b); // of one rank

// Whether a bool is true wherever it is evaluated in `region`, given the loops and branches around that.
bool known_true(Node *condition, const Region *region);

// Likewise, whether 0 <= index < length.
bool known_in_range(Node *index, Node *length, const Region *region);

// Whether `condition` is `0 <= index and index < length`, and if so, of what.
bool is_range_test(const Node *condition, Node **index, Node **length);

#endif
