// Greedy shrinking: make one change, and keep it if the same fault still shows. A change that breaks the program needs
// no foresight, since the checker or the reference then gives another verdict. The cheapest gains are tried first:
// one output, fewer statements, simpler expressions, smaller sizes; and then all again while any of them helps.
#include "tests/random/shrink.h"

#include "runtime/machine.h"
#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

enum { SECONDS_FOR_A_TRIAL = 10, SIGNATURE_LENGTH = 60 };

typedef struct {
    Program *program;
    Verdict verdict;
    Setting setting;
    const char *directory;
    int64_t deadline;
    bool has_shrunk;
} Shrinker;

// What tells one fault from another of the same outcome: the start of a crash's report, or of an error's message.
static const char *signature(const Verdict *verdict) {
    bool is_crash = verdict->outcome == OUTCOME_CRASHED;
    const char *at = is_crash ? verdict->detail : strstr(verdict->detail, "error[");
    Text text = {0};
    for (; at && *at && (is_crash || *at != '\n') && text.length < SIGNATURE_LENGTH; at++)
        if (isalpha((unsigned char)*at)) text_append(&text, at, 1);
    return text_string(&text);
}

static bool still_fails(Shrinker *s) {
    if (fb_nanoseconds() > s->deadline) return false;
    Verdict verdict = trial_run(s->program, s->setting, s->directory, SECONDS_FOR_A_TRIAL);
    if (verdict.outcome != s->verdict.outcome || verdict.setting.target != s->verdict.setting.target ||
        strcmp(signature(&verdict), signature(&s->verdict)) != 0) {
        return false;
    }
    s->verdict = verdict;
    s->has_shrunk = true;
    return true;
}

static bool try_text(Shrinker *s, Piece *piece, const char *text) {
    const char *old = piece->text;
    if (strcmp(old, text) == 0) return false;
    piece->text = text;
    if (still_fails(s)) return true;
    piece->text = old;
    return false;
}

// The earliest value that shows the fault, whether or not it was an output, leaves the least to keep.
static void keep_one_output(Shrinker *s) {
    int count = s->program->outputs.count;
    const Output *outputs = s->program->outputs.items;
    const char **old = NEW_ARRAY(const char *, count);
    for (int i = 0; i < count; i++) {
        old[i] = outputs[i].statement->text;
        outputs[i].statement->text = "";
    }
    if (still_fails(s)) return;
    for (int i = 0; i < count; i++)
        if (try_text(s, outputs[i].statement, format("output %s\n", outputs[i].name))) return;
    for (int i = 0; i < count; i++) outputs[i].statement->text = old[i];
}

static bool is_statement(const Piece *piece) { return piece->simpler[0] && !*piece->simpler[0]; }

// From the last to the first, since a declaration can go only after its readers. Dropping a statement drops those
// inside it, which are then not tried.
static void drop_statements(Shrinker *s, const Piece *parent) {
    Pieces pieces = pieces_under(s->program, parent), children = {0};
    for (int i = 0; i < pieces.count; i += 1 + pieces_under(s->program, pieces.items[i]).count)
        PUSH(children, pieces.items[i]);
    for (int i = children.count - 1; i >= 0; i--)
        if (!is_statement(children.items[i]) || !try_text(s, children.items[i], ""))
            drop_statements(s, children.items[i]);
}

static void simplify_piece(Shrinker *s, Piece *piece) {
    for (int i = 0; i < SIMPLER_FORMS && !is_statement(piece) && piece->simpler[i]; i++) {
        if (piece->text == piece->simpler[i] || try_text(s, piece, piece->simpler[i])) return;
    }

    // A part lifted out of its guard could be a second operation that fails, and then either may be reported.
    if (s->program->may_fail) return;
    Pieces parts = pieces_under(s->program, piece);
    for (int i = 0; i < parts.count; i++) {
        const Piece *part = parts.items[i];
        if (*part->text && strcmp(part->role, piece->role) == 0 && try_text(s, piece, part->text)) return;
    }
}

static void simplify_pieces(Shrinker *s) {
    for (int i = 0;; i++) {
        Pieces pieces = pieces_under(s->program, s->program->root);
        if (i >= pieces.count) return;
        simplify_piece(s, pieces.items[i]);
    }
}

static void reduce_size(Shrinker *s, FbArray *size) {
    for (int64_t step = *(const int64_t *)size->data; step > 0; step /= 2) {
        const int64_t *old = size->data;
        if (*old < step) continue;
        size->data = duplicate(&(int64_t){*old - step}, sizeof *old);
        if (!still_fails(s)) size->data = old;
    }
}

static void reduce_sizes(Shrinker *s) {
    if (s->program->may_fail || s->setting.which == EVERY || s->verdict.outcome == OUTCOME_BASELINE_FAILS) return;
    for (int i = 0; i < s->program->inputs.count; i++) {
        Input *input = s->program->inputs.items[i];
        FbArray *size = &input->values[s->setting.which];
        if (input->is_size && size->data && *input->declaration->text) reduce_size(s, size);
    }
}

Verdict shrink(Program *program, const Verdict *verdict, const char *directory, int seconds) {
    Shrinker s = {program, *verdict, verdict->setting, directory, fb_nanoseconds() + seconds * INT64_C(1000000000),
                  true};
    if (!still_fails(&s)) s.setting.which = EVERY; // it may need what earlier cases left in the buffers
    keep_one_output(&s);
    while (s.has_shrunk) {
        s.has_shrunk = false;
        drop_statements(&s, program->root);
        simplify_pieces(&s);
        if (!s.has_shrunk) reduce_sizes(&s);
    }
    return s.verdict;
}
