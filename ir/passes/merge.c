// Merges equal loops, such as the two sums of `mean(x)` and `variance(x)`. A nest is written out as a list of words in
// which its own nodes are numbered by position, so two nests are equal if their lists are. The order of a reduction is
// one of the words: sums that differ only in order stay apart.
#include "ir/passes/rewrite.h"

#include <string.h>

enum { MAX_WORDS = 1024 };

typedef struct {
    Node *loop;
    VECTOR(uint64_t) words;
    Map numbers;
} Signature;

static void write_word(Signature *signature, uint64_t word) { PUSH(signature->words, word); }

static void write_references(Signature *signature, Node *const *nodes, int count) {
    write_word(signature, (uint64_t)count);
    for (int i = 0; i < count && signature->words.count <= MAX_WORDS; i++) {
        const int *number = map_get(&signature->numbers, nodes[i]);
        write_word(signature, number ? ~(uint64_t)*number : (uint64_t)nodes[i]->id);
    }
}

static void define(Signature *signature, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) {
        int number = signature->numbers.count;
        map_put(&signature->numbers, nodes[i], duplicate(&number, sizeof number));
    }
    for (int i = 0; i < count; i++) {
        write_word(signature, nodes[i]->type);
        write_references(signature, nodes[i]->shape, nodes[i]->rank);
    }
}

static void write_node(Signature *signature, Node *node) {
    write_word(signature, (uint64_t)node->op << 8 | node->effects);
    write_references(signature, node->operands, node->operand_count);
    define(signature, &node, 1);
    if (node->op == OP_CALL) write_word(signature, (uintptr_t)node->function);
    if (!op_has_compound(node->op)) return;

    const Compound *compound = node->compound;
    write_word(signature, (uint64_t)compound->order << 16 | (uint64_t)compound->reduction << 8 | compound->is_distinct);
    write_word(signature, (uint64_t)compound->ragged_count << 1 | compound->is_transposed);
    for (int r = 0; r < compound->region_count; r++) {
        const Region *region = compound->regions[r];
        define(signature, region->params.items, region->params.count);
        write_word(signature, (uint64_t)region->nodes.count);
        for (int i = 0; i < region->nodes.count && signature->words.count <= MAX_WORDS; i++)
            write_node(signature, region->nodes.items[i]);
        write_references(signature, region->results.items, region->results.count);
    }
    define(signature, compound->results.items, compound->results.count);
}

// An array that reads nothing, such as zeros(n), is cheaper to make twice than to copy when each is then assigned.
static bool is_worth_merging(const Node *loop) {
    if (loop->effects & EFFECT_ASKS_WORLD) return false;
    return loop->op == OP_GENERATE ? last_region(loop)->nodes.count > 0 : loop->op < OP_SCATTER;
}

Node *merge_loop(Rewriter *rewriter, Node *loop) {
    if (!is_worth_merging(loop)) return loop;
    Signature *signature = NEW(Signature);
    signature->loop = loop;
    write_node(signature, loop);
    signature->numbers = (Map){0};
    if (signature->words.count > MAX_WORDS) return loop;

    uint64_t hash = 0;
    for (int i = 0; i < signature->words.count; i++) {
        hash = (hash + signature->words.items[i]) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    const void *key = (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): never dereferenced
    const Signature *earlier = map_get(&rewriter->signatures, key);
    if (earlier && earlier->loop->region->is_open && earlier->words.count == signature->words.count &&
        memcmp(earlier->words.items, signature->words.items, sizeof(uint64_t) * (size_t)earlier->words.count) == 0) {
        REQUIRE(LAST(loop->region->nodes) == loop);
        loop->region->nodes.count--;
        return earlier->loop;
    }
    map_put(&rewriter->signatures, key, signature);
    return loop;
}
