// Writes what a run really did, as JSON.
#include "runtime/format.h"
#include "runtime/run.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static void put_json_string(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        fprintf(file, *at < 0x20 || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    }
    fputc('"', file);
}

// Written in place, so that the path may be /dev/stderr or a pipe.
bool fb_report_write(const FbReport *report, const char *path, FbError *error) {
    FILE *file = fopen(path, "we");
    if (!file) return fb_error(error, FB_USAGE, "cannot write the report %s: %s", path, strerror(errno));

    char seconds[FB_SCALAR_TEXT_SIZE];
    fb_format_f64(seconds, report->seconds);
    fputs("{\"backend\": ", file);
    put_json_string(file, report->backend);
    fputs(", \"device\": ", file);
    put_json_string(file, report->device);
    fprintf(file,
            ", \"workers\": %d, \"ranks\": %d, \"device_kernels\": %" PRId64 ", \"host_kernels\": %" PRId64
            ", \"seconds\": %s",
            report->workers, report->ranks, report->device_kernels, report->host_kernels, seconds);
    if (report->ranks > 1)
        fprintf(file, ", \"messages\": %" PRId64 ", \"bytes_sent\": %" PRId64, report->messages, report->bytes_sent);
    if (report->traffic.peak > 0)
        fprintf(file,
                ", \"bytes_uploaded\": %" PRId64 ", \"bytes_downloaded\": %" PRId64 ", \"device_memory\": %" PRId64,
                report->traffic.uploaded, report->traffic.downloaded, report->traffic.peak);
    fputs("}\n", file);
    bool failed = ferror(file) != 0;
    if (fclose(file) == 0 && !failed) return true;
    return fb_error(error, FB_RUN_FAILED, "cannot write the report %s: %s", path, strerror(errno));
}
