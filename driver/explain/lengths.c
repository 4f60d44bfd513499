// Spells a length with the user's names. The graph has it as arithmetic that is often roundabout, as in the distance
// from 1 to `n`, so it is first brought to a sum of multiples. What has no name, such as the count of a mask, is `?`.
#include "driver/explain/survey.h"
#include "ir/bounds.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

enum { DEEPEST = 4 };

static const char *spell(const Survey *survey, Node *length, int depth);

static const char *name_of(const Survey *survey, Node *node) {
    const char *name = map_get(&survey->length_names, plain(node));
    return name ? name : plain(node)->label ? plain(node)->label : node->label;
}

static const char *bracketed(const char *text) { return text && strchr(text, ' ') ? format("(%s)", text) : text; }

// NULL if it cannot be spelt.
static const char *spell_atom(const Survey *survey, Node *atom, int depth) {
    if (name_of(survey, atom)) return name_of(survey, atom);
    atom = plain(atom);
    if (atom->operand_count != 2 || depth == DEEPEST) return NULL;
    const char *left = spell(survey, atom->operands[0], depth + 1),
               *right = spell(survey, atom->operands[1], depth + 1);
    if (!left || !right) return NULL;
    switch (atom->op) {
    case OP_MUL: return format("%s * %s", bracketed(left), bracketed(right));
    case OP_QUOT:
    case OP_FLOOR_DIV: return format("%s // %s", bracketed(left), bracketed(right));
    case OP_REM:
    case OP_FLOOR_MOD: return format("%s %% %s", bracketed(left), bracketed(right));
    case OP_MIN: return format("minimum(%s, %s)", left, right);
    case OP_MAX: return format("maximum(%s, %s)", left, right);
    default: return NULL;
    }
}

// With no `atom`, the term is the constant `factor`.
static void add_term(Text *text, int64_t factor, const char *atom) {
    uint64_t magnitude = factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
    text_print(text, "%s", text->length ? factor < 0 ? " - " : " + " : factor < 0 ? "-" : "");
    if (!atom)
        text_print(text, "%" PRIu64, magnitude);
    else if (magnitude == 1)
        text_print(text, "%s", atom);
    else
        text_print(text, "%" PRIu64 " * %s", magnitude, bracketed(atom));
}

// A range that runs backwards is empty, which the spelling leaves unsaid.
static bool gather(const Survey *survey, Affine *form, Node *node, int64_t factor, int depth) {
    Node *bare = plain(node);
    bool is_sum = bare->op == OP_ADD || bare->op == OP_SUB || bare->op == OP_DISTANCE;
    if (!is_sum || depth == DEEPEST) return affine_add(form, bare, factor, AFFINE_WRAPPING);
    return gather(survey, form, bare->operands[0], bare->op == OP_DISTANCE ? -factor : factor, depth + 1) &&
           gather(survey, form, bare->operands[1], bare->op == OP_SUB ? -factor : factor, depth + 1);
}

static const char *spell(const Survey *survey, Node *length, int depth) {
    if (length->type != FB_I64 || length->rank) return NULL;
    while (plain(length)->op == OP_DISTANCE && is_integer(plain(length)->operands[0], 0) && !name_of(survey, length))
        length = plain(length)->operands[1];
    if (name_of(survey, length) && !is_constant(plain(length))) return name_of(survey, length);

    Affine form = {0};
    if (!gather(survey, &form, length, 1, 0)) return NULL;
    Text text = {0};
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (int i = 0; i < form.count; i++) {
            if ((form.terms[i].factor < 0) != (sign < 0)) continue;
            const char *atom = spell_atom(survey, form.terms[i].atom, depth);
            if (!atom) return NULL;
            add_term(&text, form.terms[i].factor, atom);
        }
    }
    if (form.constant || !text.length) add_term(&text, form.constant, NULL);
    return text_string(&text);
}

const char *length_text(const Survey *survey, Node *length) {
    const char *text = spell(survey, length, 0);
    return text ? text : "?";
}
