// `floatyboat cache`: shows or empties the cache of compiled code, which support/cache.c keeps.
#include "support/cache.h"
#include "driver/command.h"
#include "driver/table.h"

#include <inttypes.h>

static FbStatus cache_main(const Options *options) {
    if (options->words.count > 0) {
        return command_error(FB_USAGE, "`cache` takes no argument such as `%s`; --clear empties it",
                             fb_show_string(options->words.items[0]).text);
    }
    FbError error;
    int64_t limit = 0;
    if (!cache_limit(&limit, &error)) return command_fail(&error);
    CacheSurvey survey = cache_survey(options->clear);
    if (survey.obstacle && limit > 0) {
        fb_error(&error, FB_USAGE, "the cache%s cannot be used: %s",
                 survey.folder ? format(" in %s", survey.folder) : "", survey.obstacle);
        fb_error_note(&error, "help: set FLOATYBOAT_CACHE to a folder that only you can write to");
        return command_fail(&error);
    }
    if (options->clear && survey.entries > 0)
        return command_error(FB_RUN_FAILED, "cannot empty %s: it is in use, or cannot be written", survey.folder);
    printf("folder:  %s\nentries: %" PRId64 "\nsize:    %s\nlimit:   %s\n", survey.folder ? survey.folder : "none",
           survey.entries, size_text(survey.bytes), limit ? size_text(limit) : "0, so the cache is off");
    return FB_OK;
}

const Command command_cache = {
    .name = "cache",
    .arguments = "",
    .summary = "Show or empty the cache of compiled code",
    .details = "The folder is $FLOATYBOAT_CACHE, or else $XDG_CACHE_HOME/floatyboat, or else\n"
               "~/.cache/floatyboat. $FLOATYBOAT_CACHE_SIZE bounds it, as in 200M or 2G; the default is\n"
               "512M, and 0 switches the cache off. What was used longest ago goes first.\n",
    .examples = "  floatyboat cache\n"
                "  floatyboat cache --clear\n",
    .options = OPTIONS(OPTION_CLEAR),
    .main = cache_main,
};
