// The findings as one JSON object, with a line for each output and each run. docs/verify.md lists the fields. Every
// field is always there, and is null where it does not apply.
#include "support/json.h"

#include "driver/verify/findings.h"
#include "runtime/bits.h"
#include "runtime/format.h"
#include "support/text.h"

#include <inttypes.h>

static const char *count_or_null(int64_t count) { return count ? format("%" PRId64, count) : "null"; }
static const char *distance(Ulps ulps) { return ulps.is_infinite ? "\"inf\"" : format("%" PRIu64, ulps.count); }

// As `run --format json` spells it.
static const char *element(FbType type, uint64_t bits) {
    char text[FB_SCALAR_TEXT_SIZE];
    fb_format_scalar(text, type, bits);
    bool is_number = !fb_is_float(type) || fb_bits_magnitude(type, bits) < fb_bits_infinity(type);
    return is_number ? format("%s", text) : json_string(text);
}

static const char *difference_json(const FbOutput *output, const Tally *tally) {
    if (!tally_has_moved(tally)) return "null";
    const Difference *difference = &tally->difference;
    const char *runs = format("\"runs\": [%d, %d]", difference->runs[0], difference->runs[1]);
    if (difference->is_of_shape) return format("{%s, \"index\": null, \"values\": null, \"ulps\": null}", runs);
    return format("{%s, \"index\": %s, \"values\": [%s, %s], \"ulps\": %s}", runs,
                  bracketed(difference->index, output->rank), element(output->type, difference->bits[0]),
                  element(output->type, difference->bits[1]),
                  distance(ulps_between(output->type, difference->bits[0], difference->bits[1])));
}

static const char *output_json(const Findings *findings, int position) {
    const FbOutput *output = &findings->program.outputs[position];
    const Tally *tally = &findings->tallies[position];
    Text shapes = {0};
    for (int i = 0; i < tally->shapes.count; i++)
        text_print(&shapes, "%s%s", i ? ", " : "", bracketed(tally->shapes.items[i].lengths, output->rank));
    return format("{\"name\": %s, \"type\": \"%s\", \"class\": \"%s\", \"promised\": %s, \"patterns\": %d, "
                  "\"shapes\": [%s], \"spread\": %s, \"difference\": %s}",
                  json_string(output->name), fb_type_name(output->type), fb_class_name(output->class),
                  json_bool(output_is_promised(output)), tally_patterns(tally), text_string(&shapes),
                  tally->shapes.count > 1 ? "null" : distance(tally->spread), difference_json(output, tally));
}

static const char *trial_json(const Findings *findings, int position) {
    const Trial *trial = &findings->trials.items[position];
    const FbReport *report = &trial->report;
    char seconds[FB_SCALAR_TEXT_SIZE];
    fb_format_f64(seconds, report->seconds);
    return format("{\"backend\": %s, \"device\": %s, \"processor\": %s, \"workers\": %d, \"grain\": %s, \"lanes\": %s, "
                  "\"ranks\": %d, \"messages\": %" PRId64 ", \"bytes_sent\": %" PRId64 ", \"device_kernels\": %" PRId64
                  ", \"host_kernels\": %" PRId64 ", \"seconds\": %s, "
                  "\"flags\": %s, \"error\": %s}",
                  json_string(report->backend), json_string(report->device), json_or_null(trial->processor),
                  report->workers, count_or_null(trial->schedule.grain), count_or_null(trial->schedule.backend.lanes),
                  report->ranks, report->messages, report->bytes_sent, report->device_kernels, report->host_kernels,
                  seconds, json_string(schedule_flags(&trial->schedule, findings->required)),
                  json_or_null(trial->failure ? trial->failure->message : NULL));
}

static const char *skipped_json(const Findings *findings, int position) {
    const Skipped *skipped = &findings->grid.skipped.items[position];
    return format("{\"processor\": %s, \"reason\": %s}", json_string(skipped->processor), json_string(skipped->reason));
}

static void print_list(Text *text, const Findings *findings, const char *name, int count,
                       const char *(*item)(const Findings *findings, int position)) {
    text_print(text, ",\n  \"%s\": [", name);
    for (int i = 0; i < count; i++) text_print(text, "%s\n    %s", i ? "," : "", item(findings, i));
    text_print(text, "%s]", count ? "\n  " : "");
}

const char *findings_json(const Findings *findings) {
    const char *verdict = findings_broken_promises(findings) ? "broken" : findings->failures ? "failed" : "held";
    Text text = {0};
    text_print(&text, "{\n  \"program\": %s,\n  \"verdict\": \"%s\",\n  \"thinned\": %s",
               json_string(findings->program.path), verdict, json_bool(findings->grid.is_thinned));
    print_list(&text, findings, "outputs", findings->program.output_count, output_json);
    print_list(&text, findings, "runs", findings->trials.count, trial_json);
    print_list(&text, findings, "skipped", findings->grid.skipped.count, skipped_json);
    text_print(&text, "\n}\n");
    return text_string(&text);
}
