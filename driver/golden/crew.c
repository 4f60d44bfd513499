// An order is a heading and then the words of a run, each ending in a zero. One with no words dismisses the crew.
#include "driver/golden/crew.h"

#include "driver/command.h"
#include "runtime/ranks/lead.h"
#include "runtime/ranks/ranks.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

typedef struct {
    int64_t bytes, required;
} Heading;

static bool give_order(const Paths *words, FbClass required, FbError *error) {
    Text text = {0};
    for (int i = 0; i < words->count; i++) text_append(&text, words->items[i], strlen(words->items[i]) + 1);
    Heading heading = {(int64_t)text.length, required};
    return fb_ranks_announce(&heading, sizeof heading, error) && fb_ranks_announce(text.bytes, heading.bytes, error);
}

static bool take_order(Paths *words, FbClass *required, FbError *error) {
    Heading heading;
    if (!fb_ranks_announce(&heading, sizeof heading, error)) return false;
    char *bytes = allocate_bytes((size_t)heading.bytes + 1);
    if (!fb_ranks_announce(bytes, heading.bytes, error)) return false;
    *required = (FbClass)heading.required;
    for (const char *word = bytes; word < bytes + heading.bytes; word += strlen(word) + 1)
        PUSH(*words, format("%s", word));
    return true;
}

static FbStatus serve(const Options *options) {
    for (;;) {
        Paths words = {0};
        FbClass required = FB_CLASS_NONE;
        Capture capture;
        if (!take_order(&words, &required, &capture.error)) return command_fail(&capture.error);
        if (words.count == 0) return FB_OK;
        capture_run(&capture, &words, required, options);
        capture_release(&capture);
    }
}

FbStatus crew_perform(const Options *options, FbStatus (*lead)(const Options *options)) {
    FbError error;
    // A rank that refused its options has gone.
    if (!fb_ranks_concur(true, &error)) return command_fail(&error);
    if (fb_ranks_own() > 0) return serve(options);
    FbStatus status = lead(options);
    return give_order(&(Paths){0}, FB_CLASS_NONE, &error) ? status : command_fail(&error);
}

bool crew_capture(Capture *capture, const Paths *words, FbClass required, const Options *schedule) {
    *capture = (Capture){.step = STEP_READ};
    return give_order(words, required, &capture->error) && capture_run(capture, words, required, schedule);
}
