// `floatyboat devices`: lists the processor and what each GPU driver finds. Finding nothing is an answer, not an error.
#include "driver/command.h"
#include "driver/table.h"
#include "runtime/machine.h"
#include "support/json.h"
#include "support/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    BackendKind kind;
    int count;
    FbDeviceInfo infos[FB_MAX_DEVICES];
    const char *absence; // why there is none
} Listing;

static const BackendKind KINDS[] = {BACKEND_CPU, BACKEND_CUDA, BACKEND_VULKAN};

static void describe_processor(FbDeviceInfo *info) {
    const char *reason = NULL;
    Machine *machine = machine_new(NULL, false, &reason);
    int cores = fb_machine_cores();
    *info = (FbDeviceInfo){.memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), .is_hardware = true};
    snprintf(info->name, sizeof info->name, "%s, %d core%s", machine_processor(machine), cores, cores == 1 ? "" : "s");
    machine_free(machine);
}

static void survey(Listing *listing, BackendKind kind) {
    const FbDriver *driver = backend_driver(kind);
    FbError error;
    listing->kind = kind;
    listing->count = driver ? driver->list(listing->infos, &error) : 1;
    if (!driver) describe_processor(listing->infos);
    if (listing->count == 0) listing->absence = error_headline(error.message);
}

static const char *remark(const FbDeviceInfo *info) {
    return *info->lacks ? format("unfit: it lacks %s", info->lacks) : info->is_hardware ? NULL : "software";
}

static const char *listings_text(const Listing *listings) {
    Table table = {0};
    Text absences = {0};
    PUSH(table, (Row){{"back end", "device", "name", "driver", "memory"}});
    for (const Listing *each = listings; each < listings + COUNT_OF(KINDS); each++) {
        const char *backend = backend_name(each->kind);
        if (each->absence) text_print(&absences, "%c%s.\n", toupper((unsigned char)*each->absence), each->absence + 1);
        for (int i = 0; i < each->count; i++) {
            const FbDeviceInfo *info = &each->infos[i];
            PUSH(table,
                 (Row){{backend, each->kind == BACKEND_CPU ? "-" : format("%d", i), info->name,
                        *info->driver_version ? info->driver_version : "-", size_text(info->memory), remark(info)}});
        }
    }
    return format("%s%s%s", table_text(&table), absences.length ? "\n" : "", text_string(&absences));
}

static const char *listings_json(const Listing *listings) {
    Text devices = {0}, absences = {0};
    for (const Listing *each = listings; each < listings + COUNT_OF(KINDS); each++) {
        const char *backend = backend_name(each->kind);
        if (each->absence)
            text_print(&absences, "%s\"%s\": %s", absences.length ? ", " : "", backend, json_string(each->absence));
        for (int i = 0; i < each->count; i++) {
            const FbDeviceInfo *info = &each->infos[i];
            text_print(&devices,
                       "%s\n    {\"backend\": \"%s\", \"number\": %s, \"name\": %s, \"driver_version\": %s, "
                       "\"memory\": %" PRId64 ", \"hardware\": %s, \"lacks\": %s}",
                       devices.length ? "," : "", backend, each->kind == BACKEND_CPU ? "null" : format("%d", i),
                       json_string(info->name), json_or_null(*info->driver_version ? info->driver_version : NULL),
                       info->memory, info->is_hardware ? "true" : "false",
                       json_or_null(*info->lacks ? info->lacks : NULL));
        }
    }
    return format("{\n  \"devices\": [%s\n  ],\n  \"absent\": {%s}\n}\n", text_string(&devices),
                  text_string(&absences));
}

static FbStatus devices_main(const Options *options) {
    if (options->words.count > 0) {
        return command_error(FB_USAGE, "`devices` takes no argument such as `%s`",
                             fb_show_string(options->words.items[0]).text);
    }
    Listing *listings = NEW_ARRAY(Listing, COUNT_OF(KINDS));
    for (int i = 0; i < COUNT_OF(KINDS); i++) survey(&listings[i], KINDS[i]);
    fputs(options->style == STYLE_JSON ? listings_json(listings) : listings_text(listings), stdout);
    return FB_OK;
}

const Command command_devices = {
    .name = "devices",
    .arguments = "",
    .summary = "List the processor and the GPUs that programs can run on",
    .details = "Shows each device's back end, number, name, driver and memory, and why a back end has none.\n"
               "--device, or else $FLOATYBOAT_DEVICE, picks one by its number or a part of its name.\n",
    .examples = "  floatyboat devices\n"
                "  floatyboat devices --format json\n",
    .options = OPTIONS(OPTION_REPORT_FORMAT),
    .main = devices_main,
};
