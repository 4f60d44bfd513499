// `floatyboat bless`: writes the digest of each source's file into its `@bless`, and copies every other byte of the
// program as it is. The program is only parsed, since what keeps it from passing the checks is often the very digest.
// All the files are hashed before anything is written.
#include "driver/command.h"
#include "driver/write.h"
#include "frontend/parse.h"
#include "runtime/input/source.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef VECTOR(const Statement *) Declarations;

static Declarations sources_of(const Module *module) {
    Declarations sources = {0};
    for (int i = 0; i < module->statements.count; i++)
        if (module->statements.items[i]->kind == STATEMENT_SOURCE) PUSH(sources, module->statements.items[i]);
    return sources;
}

static bool digest_files(const Source *text, Declarations sources, FbDigest *digests, FbError *error) {
    FbInput *inputs = NEW_ARRAY(FbInput, sources.count);
    FbSource *files = NEW_ARRAY(FbSource, sources.count);
    for (int i = 0; i < sources.count; i++) {
        const Name *name = &sources.items[i]->input.name;
        files[i] = (FbSource){.path = path_from(text, sources.items[i]->input.path),
                              .place = span_place(name->span),
                              .excerpt = span_excerpt(name->span)};
        inputs[i] = (FbInput){.name = name->text, .source = &files[i]};
    }
    FbProgram program = {.path = text->path, .inputs = inputs, .input_count = sources.count};
    return fb_sources_digest(&program, digests, error);
}

// That of the line itself, or of the one before if it is the last and has none.
static const char *line_ending(Span line) {
    const char *text = line.source->text;
    if (line.end < line.source->length) return text[line.end] == '\r' ? "\r\n" : "\n";
    return line.begin >= 2 && text[line.begin - 2] == '\r' ? "\r\n" : "\n";
}

// On a line of its own above a source that starts its line, indented alike, and otherwise just before it.
static Edit new_blessing(Span start, const char *digest) {
    Span line = span_line(start);
    const char *indent = span_text((Span){start.source, line.begin, start.begin});
    bool starts_line = indent[strspn(indent, " \t")] == '\0';
    const char *gap = starts_line ? format("%s%s", line_ending(line), indent) : " ";
    return (Edit){start, format("@bless(\"%s\")%s", digest, gap)};
}

// The statement has been parsed, so only space, comments and a parenthesis come before its first string.
static Span first_string(Span statement) {
    const char *text = statement.source->text;
    uint32_t begin = statement.begin;
    while (text[begin] != '"') begin += text[begin] == '#' ? (uint32_t)strcspn(text + begin, "\n") : 1;
    uint32_t last = begin + 1;
    while (text[last] != '"') last += text[last] == '\\' ? 2 : 1;
    return (Span){statement.source, begin, last + 1};
}

static Edit blessing(const Statement *source, const char *digest) {
    Span start = {source->span.source, source->span.begin, source->span.begin};
    if (!source->input.blessed) return new_blessing(start, digest);
    if (source->input.digest) return (Edit){first_string(source->span), format("\"%s\"", digest)};
    uint32_t after = start.begin + (uint32_t)strlen("@bless");
    return (Edit){{start.source, after, after}, format("(\"%s\")", digest)};
}

// The digits may be in either case, but not the prefix.
static bool is_current(const char *written, const char *digest) {
    return written && strncmp(written, digest, strlen("sha256:")) == 0 && strcasecmp(written, digest) == 0;
}

static FbStatus bless_sources(const Source *text, Declarations sources) {
    FbError error;
    FbDigest *digests = allocate_bytes(sizeof(FbDigest) * (size_t)sources.count);
    if (!digest_files(text, sources, digests, &error)) return command_fail(&error);

    Text blessed = {0}, news = {0};
    uint32_t copied = 0;
    for (int i = 0; i < sources.count; i++) {
        const Statement *source = sources.items[i];
        const char *name = source->input.name.text, *digest = format("sha256:%s", digests[i].hex);
        if (is_current(source->input.digest, digest)) {
            text_print(&news, "%s: `%s` is already blessed as %s\n", text->path, name, digest);
            continue;
        }
        text_print(&news, "%s: blessed `%s` as %s%s\n", text->path, name, digest,
                   source->input.digest ? ", in place of its old digest" : "");
        Edit edit = blessing(source, digest);
        text_append(&blessed, text->text + copied, edit.span.begin - copied);
        text_print(&blessed, "%s", edit.replacement);
        copied = edit.span.end;
    }

    bool has_changed = blessed.length > 0;
    text_append(&blessed, text->text + copied, text->length - copied);
    if (has_changed && !write_file(text->path, text_string(&blessed), &error)) return command_fail(&error);
    fputs(text_string(&news), stderr);
    return FB_OK;
}

static FbStatus bless_main(const Options *options) {
    const char *path = options->words.items[0];
    if (options->words.count > 1) return command_error(FB_USAGE, "`bless` takes one program, and no inputs");
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return command_error(FB_USAGE, "cannot rewrite %s, which is not a regular file", path);
    const Source *text = source_read(path);
    if (!text) return command_error(FB_USAGE, "cannot read %s: %s", path, strerror(errno));

    Diagnostics diagnostics = {0};
    const Module *module = parse(&diagnostics, text);
    if (!module) {
        diagnostics_print(&diagnostics, stderr);
        return diagnostics_status(&diagnostics);
    }

    Declarations sources = sources_of(module);
    if (sources.count > 0) return bless_sources(text, sources);
    fprintf(stderr, "%s: there is no `source` to bless\n", path);
    return FB_OK;
}

const Command command_bless = {
    .name = "bless",
    .arguments = "FILE",
    .summary = "Pin the files that a program's sources read",
    .details = "Writes the SHA-256 of each source's file into its @bless, adding one where there is none.\n"
               "Every later run then fails if a file has changed. The rest of the program is left as it is,\n"
               "and nothing is written if a file cannot be read.\n",
    .examples = "  floatyboat bless stats.fb\n",
    .least_words = 1,
    .main = bless_main,
};
