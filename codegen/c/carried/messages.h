// ---- Messages.

typedef struct {
    char text[4096];
    size_t length;
} FbMessage;

// Gives false.
__attribute__((format(printf, 2, 3))) static bool fb_say(FbMessage *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->text + message->length, sizeof message->text - message->length, format, arguments);
    va_end(arguments);
    message->length += strlen(message->text + message->length);
    return false;
}

// A float is shown with the fewest digits that read back.
static void fb_say_value(FbMessage *message, FbElement element, int64_t bits) {
    if (element.letter != 'f') {
        if (element.letter == 'b') fb_say(message, "%s", bits ? "true" : "false");
        if (element.letter == 'i') fb_say(message, "%lld", (long long)bits);
        if (element.letter == 'u') fb_say(message, "%llu", (unsigned long long)bits);
        return;
    }
    double value = 0;
    float narrow = 0;
    memcpy(&value, &bits, sizeof value);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    if (element.size == 4) value = (double)narrow;
    char text[40] = "nan";
    for (int digits = 1; digits <= 17 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (element.size == 4 ? strtof(text, NULL) == narrow : strtod(text, NULL) == value) break;
    }
    if (value == trunc(value) && fabs(value) < 1e16) snprintf(text, sizeof text, "%.1f", strtod(text, NULL));
    fb_say(message, "%s", text);
}

// Gives the status.
static int fb_say_failure(FbMessage *message, const FbLibrary *library, const FbFailure *failure) {
    const FbSiteInfo *site = failure->site >= 0 ? &library->sites[failure->site] : NULL;
    if (!site || failure->is_memory) {
        fb_say(message, "%s: error[memory]: out of memory: there is no room for this array\n%s",
               site ? site->place : library->path, site ? site->excerpt : "");
        return FLOATYBOAT_RUN_FAILED;
    }
    fb_say(message, "%s: error[%s]: ", site->place, site->code);
    for (const char *at = site->message; *at; at++) {
        if (strncmp(at, "{text}", 6) == 0) {
            fb_say(message, "%.2000s", site->text);
            at += 5;
        } else if (at[0] == '{' && at[1] >= '0' && at[1] <= '3' && at[2] == '}') {
            fb_say_value(message, site->elements[at[1] - '0'], failure->values[at[1] - '0']);
            at += 2;
        } else {
            fb_say(message, "%c", *at);
        }
    }
    fb_say(message, "\n%s", site->excerpt);
    return site->status;
}
