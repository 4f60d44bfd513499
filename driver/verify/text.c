// The findings for a person: a table of what ran, a table of the outputs, two schedules that disagree on each output
// that moved, the runs that failed, and a verdict.
#include "support/text.h"
#include "driver/table.h"
#include "driver/verify/findings.h"
#include "runtime/format.h"

#include <inttypes.h>
#include <string.h>

enum { SHAPES_SHOWN = 4 };

typedef VECTOR(const char *) Words;

static void add_once(Words *words, const char *word) {
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0) return;
    PUSH(*words, word);
}

static const char *joined(const Words *words, const char *separator) {
    Text text = {0};
    for (int i = 0; i < words->count; i++) text_print(&text, "%s%s", i ? separator : "", words->items[i]);
    return words->count ? text_string(&text) : "-";
}

static const char *counted(int count, const char *noun) {
    return format("%d %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *number(int64_t value) { return format("%" PRId64, value); }

static const char *flags_of(const Findings *findings, int run) {
    return schedule_text(&findings->trials.items[run].schedule, findings->required);
}

static const char *processor_text(const Trial *trial) {
    if (!trial->processor) return "-";
    return trial->schedule.backend.cpu ? trial->processor : format("%s (this one)", trial->processor);
}

static bool ran_alike(const Trial *a, const Trial *b) {
    return strcmp(a->report.backend, b->report.backend) == 0 && strcmp(a->report.device, b->report.device) == 0 &&
           a->report.ranks == b->report.ranks && strcmp(processor_text(a), processor_text(b)) == 0;
}

static Row row_of_trials(const Trial *trials, int count, bool has_ranks) {
    Words workers = {0}, grains = {0}, lanes = {0};
    int64_t on_host = 0, on_device = 0, sent = 0;
    for (const Trial *trial = trials; trial < trials + count; trial++) {
        const Schedule *schedule = &trial->schedule;
        add_once(&workers, number(trial->report.workers));
        if (schedule->backend.kind == BACKEND_REF) {
            add_once(&lanes, number(schedule->backend.lanes));
        } else {
            add_once(&grains, schedule->grain ? number(schedule->grain) : "default");
        }
        sent += trial->report.bytes_sent;
        on_host += trial->report.host_kernels;
        on_device += trial->report.device_kernels;
    }
    const char *kernels = backend_driver(trials->schedule.backend.kind)
                              ? format("%s on the device, %s on the host", number(on_device), number(on_host))
                              : number(on_host);
    return (Row){{trials->report.backend, trials->report.device, processor_text(trials), joined(&workers, ","),
                  joined(&grains, ","), joined(&lanes, ","), number(count), kernels,
                  has_ranks ? number(trials->report.ranks) : NULL, trials->report.ranks > 1 ? number(sent) : "-"}};
}

static void print_idle_devices(Text *text, const Findings *findings) {
    for (BackendKind kind = BACKEND_CUDA; kind <= BACKEND_VULKAN; kind++) {
        bool was_tried = false, has_worked = false;
        for (const Trial *trial = findings->trials.items; trial <= &LAST(findings->trials); trial++) {
            was_tried |= trial->schedule.backend.kind == kind;
            has_worked |= trial->schedule.backend.kind == kind && trial->report.device_kernels > 0;
        }
        if (was_tried && !has_worked)
            text_print(text, "No kernel ran on the %s device, so it was not tested.\n", backend_name(kind));
    }
}

static void print_trials(Text *text, const Findings *findings) {
    Table table = {0};
    bool has_ranks = LAST(findings->trials).schedule.ranks > 0;
    PUSH(table, (Row){{"back end", "device", "processor", "workers", "grains", "lanes", "runs", "kernels",
                       has_ranks ? "ranks" : NULL, "bytes sent"}});
    const Trial *trials = findings->trials.items;
    for (int begin = 0, end = 0; begin < findings->trials.count; begin = end) {
        while (end < findings->trials.count && ran_alike(&trials[begin], &trials[end])) end++;
        PUSH(table, row_of_trials(&trials[begin], end - begin, has_ranks));
    }
    text_print(text, "%s", table_text(&table));
    print_idle_devices(text, findings);

    const Grid *grid = &findings->grid;
    for (int i = 0; i < grid->skipped.count; i++) text_print(text, "Skipped: %s.\n", grid->skipped.items[i].reason);
    if (grid->is_thinned) text_print(text, "The inputs are large, so not every combination was run.\n");
}

static const char *spread_text(const FbOutput *output, const Tally *tally) {
    if (tally->shapes.count == 1) return ulps_text(output->type, tally->spread);
    Words shapes = {0};
    for (int i = 0; i < tally->shapes.count && i <= SHAPES_SHOWN; i++)
        PUSH(shapes, i < SHAPES_SHOWN ? bracketed(tally->shapes.items[i].lengths, output->rank) : "...");
    return format("shapes differ: %s", joined(&shapes, " "));
}

static const char *outcome_text(const FbOutput *output, const Tally *tally) {
    if (output->grounding == FB_READS_THE_MOMENT) return "promises nothing: it reads clock() or entropy()";
    if (output_is_promised(output)) return tally_has_moved(tally) ? "PROMISE BROKEN" : "held";
    return tally_has_moved(tally) ? "moved, as it may" : "did not move, but may";
}

static void print_outputs(Text *text, const Findings *findings) {
    if (findings->program.output_count == 0) return;
    Table table = {0};
    PUSH(table, (Row){{"output", "class", "patterns", "spread", "result"}});
    for (int i = 0; i < findings->program.output_count; i++) {
        const FbOutput *output = &findings->program.outputs[i];
        const Tally *tally = &findings->tallies[i];
        PUSH(table, (Row){{output->name, fb_class_name(output->class), number(tally_patterns(tally)),
                           spread_text(output, tally), outcome_text(output, tally)}});
    }
    text_print(text, "\n");
    text_print(text, "%s", table_text(&table));
}

static void print_difference(Text *text, const Findings *findings, const FbOutput *output, const Tally *tally) {
    const Difference *difference = &tally->difference;
    if (difference->is_of_shape) {
        text_print(text, "\n`%s` differs in shape:\n", output->name);
    } else {
        Ulps ulps = ulps_between(output->type, difference->bits[0], difference->bits[1]);
        text_print(text, "\n`%s` %s (%s%s):\n", output->name,
                   output->rank ? format("first differs at %s", bracketed(difference->index, output->rank)) : "differs",
                   ulps_text(output->type, ulps), ulps.is_infinite ? "" : " apart");
    }
    Table table = {0};
    for (int side = 0; side < 2; side++) {
        char value[FB_SCALAR_TEXT_SIZE];
        fb_format_scalar(value, output->type, difference->bits[side]);
        const char *seen = difference->is_of_shape ? bracketed(tally->shapes.items[side].lengths, output->rank) : value;
        PUSH(table, (Row){{"", format("%s", seen), format("with %s", flags_of(findings, difference->runs[side]))}});
    }
    text_print(text, "%s", table_text(&table));
}

static const char *headline(const Trial *trial) {
    return trial->failure ? intern(trial->failure->message, strcspn(trial->failure->message, "\n")) : NULL;
}

// Each message once, with the first schedule that gave it.
static void print_failures(Text *text, const Findings *findings) {
    const Trial *trials = findings->trials.items;
    for (int i = 0; i < findings->trials.count; i++) {
        const char *message = headline(&trials[i]);
        int earlier = 0, later = 0;
        for (int other = 0; message && other < findings->trials.count; other++) {
            if (headline(&trials[other]) != message) continue;
            earlier += other < i;
            later += other > i;
        }
        if (!message || earlier) continue;
        text_print(text, "\nFailed with %s%s:\n  %s\n", flags_of(findings, i),
                   later ? format(", and in %s", counted(later, "other run")) : "", message);
    }
}

static void print_verdict(Text *text, const Findings *findings) {
    Words backends = {0};
    for (int i = 0; i < findings->trials.count; i++)
        if (!findings->trials.items[i].failure) add_once(&backends, findings->trials.items[i].report.backend);
    int promises = 0, broken = findings_broken_promises(findings);
    for (int i = 0; i < findings->program.output_count; i++)
        promises += output_is_promised(&findings->program.outputs[i]);

    const char *runs =
        format("%s on %s", counted(findings->trials.count - findings->failures, "run"), joined(&backends, " and "));
    if (broken) {
        text_print(text, "\n%d of %s broke in %s.\n", broken, counted(promises, "promise"), runs);
    } else if (promises) {
        text_print(text, "\n%s held in %s.\n", counted(promises, "promise"), runs);
    } else {
        text_print(text, "\nNo output makes a promise, so none was tested by the %s.\n", runs);
    }
    if (findings->failures) text_print(text, "%s failed.\n", counted(findings->failures, "other run"));
    if (backends.count == 1) text_print(text, "No second back end was compared with %s.\n", backends.items[0]);
}

const char *findings_text(const Findings *findings) {
    Text text = {0};
    print_trials(&text, findings);
    print_outputs(&text, findings);
    for (int i = 0; i < findings->program.output_count; i++) {
        const FbOutput *output = &findings->program.outputs[i];
        // No flags would bring back the values of another moment.
        if (output->grounding == FB_READS_THE_MOMENT || !tally_has_moved(&findings->tallies[i])) continue;
        print_difference(&text, findings, output, &findings->tallies[i]);
    }
    print_failures(&text, findings);
    print_verdict(&text, findings);
    return text_string(&text);
}
