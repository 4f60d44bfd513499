// The class checker attaches to an escape the edits that repair it. They are tried on drafts in memory, one error's at
// a time, since a repair often serves other errors too. Every named program that reads a changed draft is checked
// again, and the change stays only if its error has gone and no program has a new one. Each change strengthens a class,
// so the rounds end. Then the drafts are written.
//
// A class in a library changes the bits of all that import it, so a library is edited only if it was named itself.
#include "driver/check/fix.h"

#include "driver/write.h"
#include "frontend/parse.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Span span;
    const char *message;
} Note;

typedef VECTOR(Note) Notes;
typedef VECTOR(Edit) EditList;

// A named file. Several paths may lead to it.
typedef struct {
    const Source *original, *current;
    const Source *trial; // or NULL
    EditList edits;      // that make `trial` of `current`, in the order of the text
    Notes changes;
    bool is_malformed;
} Draft;

typedef struct {
    const char *path;
    Map reads; // the set of drafts among its files
    Diagnostics diagnostics;
    Diagnostics trial;
} Program;

typedef struct {
    FbClass required;
    Map by_path; // settled path -> Draft
    VECTOR(Draft *) drafts;
    VECTOR(Program *) programs;
    Program *reader; // the one being parsed
    Notes refusals;  // of the latest round
} Fixer;

// ---- Checking drafts

static Draft *draft_at(const Fixer *fixer, const char *path) { return map_get(&fixer->by_path, settled_path(path)); }
static Draft *draft_of(const Fixer *fixer, Span span) {
    return span.source && !span.source->is_prelude ? draft_at(fixer, span.source->path) : NULL;
}

static Source *read_draft(void *context, const char *path) {
    Fixer *fixer = context;
    Draft *draft = draft_at(fixer, path);
    if (!draft) return source_read(path);
    map_put(&fixer->reader->reads, draft, draft);
    const Source *latest = draft->trial ? draft->trial : draft->current;
    return source_new(path, latest->text, latest->length);
}

static Diagnostics check_draft(Fixer *fixer, Program *program) {
    Diagnostics diagnostics = {0};
    fixer->reader = program;
    const Source *source = read_draft(fixer, program->path);
    Module *module = source ? parse_with(&diagnostics, source, read_draft, fixer) : NULL;
    if (module) pipeline_check_module(&diagnostics, module, fixer->required);
    return diagnostics;
}

// A pipe can be read only once, and that is left to the check, as is reporting a file that cannot be read.
static void add_program(Fixer *fixer, const char *path) {
    struct stat facts;
    const Source *source = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? source_read(path) : NULL;
    if (!source) return;
    if (!draft_at(fixer, path)) {
        PUSH(fixer->drafts, duplicate(&(Draft){.original = source, .current = source}, sizeof(Draft)));
        map_put(&fixer->by_path, settled_path(path), LAST(fixer->drafts));
    }
    PUSH(fixer->programs, duplicate(&(Program){.path = path}, sizeof(Program)));
}

// ---- Edits

static FbClass class_named_first(const char *text) {
    for (FbClass class = FB_CLASS_APPROX; class <= FB_CLASS_EXACT; class ++) {
        const char *word = fb_class_name(class);
        size_t length = strcspn(text, " \t");
        if (length == strlen(word) && strncmp(text, word, length) == 0) return class;
    }
    return FB_CLASS_NONE;
}

static const char *reason_to_refuse(const Fixer *fixer, Edit edit) {
    const Draft *draft = draft_of(fixer, edit.span);
    const char *path = edit.span.source->path;
    if (!draft) return format("the repair is in %s, which is not among the files to fix", path);
    if (draft->is_malformed) return format("the repair is in %s, which is malformed", path);
    if (access(path, W_OK) != 0) return format("cannot write %s: %s", path, strerror(errno));
    if (class_named_first(edit.replacement) < class_named_first(span_text(edit.span)))
        return "the repair would weaken a demand";
    return NULL;
}

static int compare_edits(const void *left, const void *right) {
    const Edit *a = left, *b = right;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

static void make_trial(Draft *draft) {
    qsort(draft->edits.items, (size_t)draft->edits.count, sizeof(Edit), compare_edits);
    const Source *old = draft->current;
    Text text = {0};
    uint32_t copied = 0;
    for (int i = 0; i < draft->edits.count; i++) {
        Edit edit = draft->edits.items[i];
        REQUIRE(edit.span.begin >= copied);
        text_append(&text, old->text + copied, edit.span.begin - copied);
        text_append(&text, edit.replacement, strlen(edit.replacement));
        copied = edit.span.end;
    }
    text_append(&text, old->text + copied, old->length - copied);
    draft->trial = source_new(old->path, text_string(&text), (uint32_t)text.length);
}

static const char *trimmed(const char *text) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') length--;
    return format("%.*s", (int)length, text);
}

static void keep_trial(Draft *draft) {
    for (int i = 0; i < draft->edits.count; i++) {
        Edit edit = draft->edits.items[i];
        const char *old = trimmed(span_text(edit.span)), *new = trimmed(edit.replacement);
        PUSH(draft->changes,
             (Note){{draft->current, edit.span.begin, edit.span.end},
                    old[0] ? format("fixed: changed `%s` to `%s`", old, new) : format("fixed: wrote `%s`", new)});
    }
    draft->current = draft->trial;
}

// ---- Comparing errors

typedef enum { BEFORE, AT, AFTER, ELSEWHERE } Relation;

// Where a place in the trial lies against one from before it. Text that is inserted at the old place may end up on
// either side of it.
static Relation relate(const Fixer *fixer, Span new, Span old) {
    if (!new.source || !old.source) return new.source == old.source ? AT : ELSEWHERE;
    if (settled_path(new.source->path) != settled_path(old.source->path)) return ELSEWHERE;
    const Draft *draft = draft_of(fixer, old);
    int64_t first = old.begin, last = old.begin;
    for (int i = 0; draft && i < draft->edits.count; i++) {
        Edit edit = draft->edits.items[i];
        int64_t growth = (int64_t)strlen(edit.replacement) - (edit.span.end - edit.span.begin);
        if (edit.span.end <= old.begin) last += growth;
        if (edit.span.end <= old.begin && edit.span.begin < old.begin) first += growth;
    }
    return new.begin < first ? BEFORE : new.begin > last ? AFTER : AT;
}

static bool is_same_error(const Fixer *fixer, const Diagnostic *new, const Diagnostic *old) {
    return new->code == old->code &&relate(fixer, new->span, old->span) == AT;
}

// Where errors were dropped, one that lies beyond all those that were kept may well have been among them.
static bool is_new_error(const Fixer *fixer, const Diagnostic *error, const Diagnostics *before) {
    bool may_have_been_dropped = has_too_many_errors(before);
    for (int i = 0; i < before->list.count; i++) {
        const Diagnostic *old = before->list.items[i];
        if (code_is_warning(old->code)) continue;
        if (is_same_error(fixer, error, old)) return false;
        if (relate(fixer, error->span, old->span) == BEFORE) may_have_been_dropped = false;
    }
    return !may_have_been_dropped;
}

static const char *harm_done(const Fixer *fixer, const Program *program, const Diagnostic *target) {
    const Diagnostics *before = &program->diagnostics, *after = &program->trial;
    bool is_worse = diagnostics_status(after) > diagnostics_status(before) ||
                    (after->error_count > before->error_count && !has_too_many_errors(before));
    for (int i = 0; i < after->list.count; i++) {
        const Diagnostic *error = after->list.items[i];
        if (code_is_warning(error->code)) continue;
        if (target && is_same_error(fixer, error, target) && strcmp(error->message, target->message) == 0)
            return "writing the class is not enough";
        is_worse |= is_new_error(fixer, error, before);
    }
    return is_worse ? format("the repair would leave a new error in %s", program->path) : NULL;
}

// ---- Rounds

static bool reads_a_trial(const Fixer *fixer, const Program *program) {
    for (int i = 0; i < fixer->drafts.count; i++)
        if (fixer->drafts.items[i]->trial && map_get(&program->reads, fixer->drafts.items[i])) return true;
    return false;
}

// NULL if the repair was kept, and otherwise why not.
static const char *try_repair(Fixer *fixer, const Program *owner, const Diagnostic *error) {
    for (int i = 0; i < error->edits.count; i++) {
        const char *reason = reason_to_refuse(fixer, error->edits.items[i]);
        if (reason) return reason;
    }
    for (int i = 0; i < error->edits.count; i++) {
        Draft *draft = draft_of(fixer, error->edits.items[i].span);
        PUSH(draft->edits, error->edits.items[i]);
    }
    for (int i = 0; i < fixer->drafts.count; i++)
        if (fixer->drafts.items[i]->edits.count) make_trial(fixer->drafts.items[i]);

    const char *harm = NULL;
    for (int i = 0; i < fixer->programs.count && !harm; i++) {
        Program *program = fixer->programs.items[i];
        if (!reads_a_trial(fixer, program)) continue;
        program->trial = check_draft(fixer, program);
        harm = harm_done(fixer, program, program == owner ? error : NULL);
    }

    for (int i = 0; i < fixer->programs.count && !harm; i++) {
        Program *program = fixer->programs.items[i];
        if (reads_a_trial(fixer, program)) program->diagnostics = program->trial;
    }
    for (int i = 0; i < fixer->drafts.count; i++) {
        Draft *draft = fixer->drafts.items[i];
        if (draft->trial && !harm) keep_trial(draft);
        draft->trial = NULL;
        draft->edits = (EditList){0};
    }
    return harm;
}

// A repair that is kept replaces the list, and the next error takes its place there.
static bool repair_program(Fixer *fixer, const Program *program) {
    bool has_changed = false;
    for (int i = 0; i < program->diagnostics.list.count;) {
        const Diagnostic *error = program->diagnostics.list.items[i];
        if (error->code == CODE_ESCAPE && error->edits.count) {
            const char *reason = try_repair(fixer, program, error);
            has_changed |= !reason;
            if (!reason) continue;
            PUSH(fixer->refusals, (Note){error->span, format("not fixed: %s", reason)});
        }
        i++;
    }
    return has_changed;
}

static void write_draft(CheckReport *report, const Draft *draft) {
    const Source *original = draft->original, *now = source_read(original->path);
    const char *path = original->path;
    if (!now || now->length != original->length || memcmp(now->text, original->text, now->length) != 0) {
        report_trouble(report, FB_USAGE, path, format("%s changed while it was being fixed, and is left alone", path));
        return;
    }
    FbError error;
    if (!write_file(path, draft->current->text, &error)) {
        const char *cause = error.message + strlen("error: ");
        report_trouble(report, error.status, path, format("%.*s", (int)strlen(cause) - 1, cause));
        return;
    }
    for (int i = 0; i < draft->changes.count; i++)
        report_note(report, draft->changes.items[i].span, draft->changes.items[i].message);
}

void fix_files(CheckReport *report, Strings paths, FbClass required) {
    Fixer fixer = {.required = required};
    for (int i = 0; i < paths.count; i++) add_program(&fixer, paths.items[i]);
    for (int i = 0; i < fixer.programs.count; i++) {
        Program *program = fixer.programs.items[i];
        program->diagnostics = check_draft(&fixer, program);
        Draft *draft = draft_at(&fixer, program->path);
        if (draft && diagnostics_status(&program->diagnostics) == FB_MALFORMED) draft->is_malformed = true;
    }

    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        fixer.refusals.count = 0;
        for (int i = 0; i < fixer.programs.count; i++) has_changed |= repair_program(&fixer, fixer.programs.items[i]);
    }

    for (int i = 0; i < fixer.drafts.count; i++)
        if (fixer.drafts.items[i]->changes.count) write_draft(report, fixer.drafts.items[i]);
    for (int i = 0; i < fixer.refusals.count; i++)
        report_note(report, fixer.refusals.items[i].span, fixer.refusals.items[i].message);
}
