// Binds a program's inputs to its arguments.
//
// Arguments claim inputs in rounds, from the most explicit form to the least, so their order never matters: `x=...`,
// then `prefix=table`, then a bare table, then a bare array. Two claims in one round are an error. Files are only
// opened for that; once every input is accounted for, each file is read once for all that is wanted from it.
// Sources are no concern of the arguments, and are left to source.c. Labels are numbered last, when all their texts are
// in.
#include "runtime/input/file.h"
#include "runtime/input/number.h"
#include "runtime/input/source.h"
#include "runtime/run.h"

#include <fenv.h>
#include <stdlib.h>

struct FbInputs {
    int count;
    FbValue *values;
    FbArray *arrays;
    FbLabels **numberings; // held at the first input of each
    FbPathPart *paths;     // for each argument
};

typedef enum { ROUND_NAMED, ROUND_PREFIX, ROUND_TABLE, ROUND_ARRAY } Round;

typedef struct {
    const char *text;
    Round round;
    size_t name_length; // before the `=`
    const char *value;  // after it, or all of a bare argument
    int input;          // for ROUND_NAMED
    FbFile *file;       // NULL for a literal
    const char *member; // after the colon, or NULL
    bool opened_file;   // others may share it
    bool fits;          // the table has a column for some input, claimed or not
} Argument;

typedef struct {
    const Argument *argument; // NULL while unbound
    int member;
} Claim;

typedef struct {
    const FbProgram *program;
    Argument *arguments, *end;
    Claim *claims;
    FbRequest *requests;
    FbError *error;
} Binder;

static size_t identifier_length(const char *text) {
    size_t length = 0;
    while (fb_is_letter(text[length]) || fb_is_digit(text[length]) || text[length] == '_' || (text[length] & 0x80))
        length++;
    return length;
}

// The column that would feed an input from this table, or NULL if the input does not have the argument's prefix.
static const char *column_for(const Argument *argument, const FbInput *input) {
    size_t length = argument->name_length;
    if (input->source) return NULL;
    if (argument->round == ROUND_TABLE) return input->name;
    if (argument->round != ROUND_PREFIX || strncmp(input->name, argument->text, length) != 0) return NULL;
    return input->name[length] == '_' ? input->name + length + 1 : NULL;
}

static bool note_inputs(const Binder *binder) {
    char list[1024] = "";
    size_t used = 0;
    for (int i = 0; i < binder->program->input_count; i++) {
        if (binder->program->inputs[i].source) continue;
        bool full = used > sizeof list - 2 * sizeof(FbShown);
        used += (size_t)snprintf(list + used, sizeof list - used, full ? "%s..." : "%s`%s`", used > 0 ? ", " : "",
                                 fb_show_string(binder->program->inputs[i].name).text);
        if (full) break;
    }
    return fb_error_note(binder->error, "note: the program %s%s", used > 0 ? "takes " : "has no inputs", list);
}

static bool unknown_input(const Binder *binder, const Argument *argument) {
    FbShown name = fb_show(argument->text, argument->name_length);
    fb_error(binder->error, FB_USAGE, "%s has no input `%s`", binder->program->path, name.text);
    const char *nearest = NULL;
    for (int i = 0, best = 0; i < binder->program->input_count; i++) {
        int distance = fb_name_distance(name.text, binder->program->inputs[i].name);
        if (binder->program->inputs[i].source || distance < 0 || (nearest && distance >= best)) continue;
        nearest = binder->program->inputs[i].name;
        best = distance;
    }
    return nearest ? fb_error_note(binder->error, "help: did you mean `%s`?", nearest) : note_inputs(binder);
}

static bool names_a_source(const Binder *binder, const FbInput *input) {
    fb_error(binder->error, FB_USAGE, "`%s` is a source, which no argument can bind", input->name);
    fb_error_note(binder->error, "note: the program gives its path, at %s", input->source->place);
    return fb_error_note(binder->error, "help: to choose its data at each run, declare it as an `input`");
}

static bool classify(const Binder *binder, Argument *argument) {
    const char *text = argument->text;
    size_t length = identifier_length(text);
    if (length > 0 && text[length] == '=') {
        *argument = (Argument){.text = text, .round = ROUND_PREFIX, .name_length = length, .value = text + length + 1};
        bool is_prefix = false;
        const FbInput *source = NULL;
        for (int i = 0; i < binder->program->input_count; i++) {
            const FbInput *input = &binder->program->inputs[i];
            is_prefix |= column_for(argument, input) != NULL;
            if (strncmp(input->name, text, length) != 0 || input->name[length] != '\0') continue;
            if (input->source) {
                source = input;
                continue;
            }
            argument->round = ROUND_NAMED;
            argument->input = i;
            return true;
        }
        if (is_prefix && !fb_is_literal(argument->value, FB_INPUT_NUMBERS)) return true;
        // What exists is a path, such as year=2024/data.csv.
        if (!fb_path_exists(text)) return source ? names_a_source(binder, source) : unknown_input(binder, argument);
    }
    *argument = (Argument){.text = text, .round = ROUND_TABLE, .value = text};
    return true;
}

static const char *example_vector(const FbInput *input) {
    return input->kind == FB_INPUT_LABELS  ? "[a,b,a]"
           : input->kind == FB_INPUT_DATES ? "[2024-02-01,2024-02-02]"
                                           : "[1,2,3]";
}

static bool explain_missing_file(const Binder *binder, const Argument *argument) {
    if (argument->round != ROUND_NAMED) {
        return fb_is_literal(argument->value, FB_INPUT_NUMBERS) &&
               fb_error_note(binder->error, "help: give a value as NAME=VALUE");
    }
    const FbInput *input = &binder->program->inputs[argument->input];
    if (input->rank > 0 && strchr(argument->value, ',')) {
        return fb_error_note(binder->error, "help: write an array in brackets, as in '%s=%s'", input->name,
                             example_vector(input));
    }
    if (input->rank > 0 || input->kind == FB_INPUT_LABELS) return false;
    if (input->kind == FB_INPUT_DATES) {
        fb_error(binder->error, FB_USAGE, "input `%s`: `%s` is not a date, and there is no such file", input->name,
                 fb_show_string(argument->value).text);
        return fb_error_note(binder->error, "help: write it as in %s=2024-02-01", input->name);
    }
    return fb_error(binder->error, FB_USAGE, "input `%s`: `%s` %s, and there is no such file", input->name,
                    fb_show_string(argument->value).text, fb_number_complaint(FB_NUMBER_MALFORMED, input->type).text);
}

static bool open_file(const Binder *binder, Argument *argument) {
    char *path = strdup(argument->value);
    if (!path) return fb_error_no_memory(binder->error);
    size_t length = fb_path_cut_member(path);
    if (argument->value[length] == ':') argument->member = argument->value + length + 1;

    for (const Argument *earlier = binder->arguments; earlier < argument; earlier++) {
        if (earlier->file && strcmp(earlier->file->path, path) == 0) argument->file = earlier->file;
    }
    if (!argument->file) {
        argument->file = fb_file_open(path, binder->error);
        argument->opened_file = true;
    }
    bool missing = !argument->file && !fb_path_exists(path);
    free(path);
    if (!argument->file) return missing && explain_missing_file(binder, argument);

    bool is_table = argument->file->member_count > 0 && !argument->member;
    if (argument->round == ROUND_TABLE && !is_table) argument->round = ROUND_ARRAY;
    if (argument->round != ROUND_PREFIX || is_table) return true;
    unknown_input(binder, argument);
    return fb_error_note(binder->error, "note: a prefix takes a whole file with named columns, arrays or planes");
}

// `member` is NULL for the whole file, or for a literal.
static bool claim(const Binder *binder, const Argument *argument, int input, const char *member) {
    Claim *held = &binder->claims[input];
    const char *name = binder->program->inputs[input].name;
    if (held->argument && held->argument->round < argument->round) return true;
    if (held->argument) {
        fb_error(binder->error, FB_USAGE, "input `%s` is bound twice, by `%s` and by `%s`", name,
                 fb_show_string(held->argument->text).text, fb_show_string(argument->text).text);
        if (argument->round == ROUND_NAMED) return false;
        return fb_error_note(binder->error, "help: choose one with %s=FILE:COLUMN", name);
    }
    *held = (Claim){argument, member ? fb_member_find(argument->file, member) : FB_WHOLE_FILE};
    return !member || held->member >= 0 ||
           fb_member_error(argument->file, member, &binder->program->inputs[input], binder->error);
}

static bool claim_columns(const Binder *binder, Argument *argument) {
    for (int i = 0; i < binder->program->input_count; i++) {
        const char *column = column_for(argument, &binder->program->inputs[i]);
        if (!column || fb_member_find(argument->file, column) == FB_NO_MEMBER) continue;
        argument->fits = true;
        if (!claim(binder, argument, i, column)) return false;
    }
    return true;
}

static bool takes_arguments(const FbProgram *program) {
    for (int i = 0; i < program->input_count; i++) {
        if (!program->inputs[i].source) return true;
    }
    return false;
}

// An input with a default takes the array only if no other needs it.
static bool claim_the_one_left(const Binder *binder, const Argument *argument) {
    for (int defaults = 0; defaults <= 1; defaults++) {
        int count = 0, last = 0;
        for (int i = 0; i < binder->program->input_count; i++) {
            const Argument *holder = binder->claims[i].argument;
            const FbInput *input = &binder->program->inputs[i];
            if (input->source || input->has_default != defaults || (holder && holder->round < ROUND_ARRAY)) continue;
            count++;
            last = i;
        }
        if (count == 1 && !binder->claims[last].argument) return claim(binder, argument, last, argument->member);
        if (count > 0) break;
    }
    fb_error_in(binder->error, argument->file->name, 0, "cannot tell which input this file is for");
    note_inputs(binder);
    return takes_arguments(binder->program) &&
           fb_error_note(binder->error, "help: name one, as in NAME=%s", argument->text);
}

static bool make_claims(const Binder *binder, Argument *argument) {
    switch (argument->round) {
    case ROUND_NAMED: return claim(binder, argument, argument->input, argument->member);
    case ROUND_PREFIX:
    case ROUND_TABLE: return claim_columns(binder, argument);
    case ROUND_ARRAY: break;
    }
    return claim_the_one_left(binder, argument);
}

// The length of the prefix after which the input's name is that of a member, or 0.
static int fitting_prefix(const FbFile *file, const FbInput *input) {
    for (const char *mark = strchr(input->name + 1, '_'); mark; mark = strchr(mark + 1, '_')) {
        if (fb_member_find(file, mark + 1) >= 0) return (int)(mark - input->name);
    }
    return 0;
}

static bool missing_input(const Binder *binder, const FbInput *input) {
    for (Round round = ROUND_PREFIX; round <= ROUND_TABLE; round++) {
        for (const Argument *argument = binder->arguments; argument < binder->end; argument++) {
            const char *column = argument->round == round ? column_for(argument, input) : NULL;
            if (!column) continue;
            fb_member_error(argument->file, column, input, binder->error);
            int prefix = round == ROUND_TABLE ? fitting_prefix(argument->file, input) : 0;
            if (prefix > 0) {
                return fb_error_note(binder->error, "help: %.*s=%s binds it from `%s`", prefix, input->name,
                                     argument->file->path, input->name + prefix + 1);
            }
            if (input->rank != 2 && argument->file->member_count > 1) return false;
            return fb_error_note(binder->error, "help: %s=%s reads the whole table", input->name, argument->file->path);
        }
    }
    const char *name = input->name;
    const char *element = fb_element_name(input);
    fb_error(binder->error, FB_USAGE, "input `%s` (%s of %s) was not given", name, fb_rank_name(input->rank), element);
    if (input->rank == 0) return fb_error_note(binder->error, "help: add %s=VALUE", name);
    if (input->rank > 1) return fb_error_note(binder->error, "help: add %s=FILE.npy", name);
    return fb_error_note(binder->error, "help: add '%s=%s', %s=FILE.npy or %s=FILE.csv:COLUMN", name,
                         example_vector(input), name, name);
}

static bool check_claims(const Binder *binder) {
    for (int i = 0; i < binder->program->input_count; i++) {
        const FbInput *input = &binder->program->inputs[i];
        if (!binder->claims[i].argument && !input->has_default && !input->source) return missing_input(binder, input);
    }
    // Running on the defaults would look as if the table had been read.
    for (const Argument *argument = binder->arguments; argument < binder->end; argument++) {
        if ((argument->round != ROUND_PREFIX && argument->round != ROUND_TABLE) || argument->fits) continue;
        fb_error_in(binder->error, argument->file->name, 0, "no column has the name of an input");
        note_inputs(binder);
        return fb_members_note(argument->file, binder->error);
    }
    return true;
}

static bool read_file(const Binder *binder, FbFile *file, FbValue *values) {
    int count = 0;
    for (int i = 0; i < binder->program->input_count; i++) {
        const Claim *held = &binder->claims[i];
        if (!held->argument || held->argument->file != file) continue;
        binder->requests[count++] = (FbRequest){held->member, &binder->program->inputs[i], &values[i]};
    }
    return count == 0 || file->reader->read(file, binder->requests, count, binder->error);
}

static bool bind_all(const Binder *binder, const char *const *texts, FbValue *values) {
    for (Argument *argument = binder->arguments; argument < binder->end; argument++) {
        argument->text = *texts++;
        if (!classify(binder, argument)) return false;
    }
    for (Argument *argument = binder->arguments; argument < binder->end; argument++) {
        bool is_literal = argument->round == ROUND_NAMED &&
                          fb_is_literal_for(argument->value, &binder->program->inputs[argument->input]);
        if (!is_literal && !open_file(binder, argument)) return false;
    }
    for (Round round = ROUND_NAMED; round <= ROUND_ARRAY; round++) {
        for (Argument *argument = binder->arguments; argument < binder->end; argument++) {
            if (argument->round == round && !make_claims(binder, argument)) return false;
        }
    }

    // A slip in a literal should not wait for a large file.
    for (const Argument *argument = binder->arguments; argument < binder->end; argument++) {
        if (argument->file) continue;
        int i = argument->input;
        if (!fb_literal_read(argument->value, &binder->program->inputs[i], &values[i], binder->error)) return false;
    }
    if (!check_claims(binder) || !fb_sources_read(binder->program, values, binder->error)) return false;
    for (const Argument *argument = binder->arguments; argument < binder->end; argument++) {
        if (argument->opened_file && !read_file(binder, argument->file, values)) return false;
    }
    return true;
}

static bool number_together(const FbProgram *program, FbInputs *inputs, int first, FbError *error) {
    FbLabelColumn *columns = calloc((size_t)(program->input_count - first), sizeof *columns);
    if (!columns) return fb_error_no_memory(error);
    int count = 0;
    for (int i = first; i < program->input_count; i++) {
        const FbValue *value = &inputs->values[i];
        if (!fb_is_numbered_with(&program->inputs[i], &program->inputs[first])) continue;
        columns[count++] = (FbLabelColumn){&value->labels.list, value->memory, fb_array_count(&value->array)};
    }
    inputs->numberings[first] = fb_labels_number(columns, count, error);
    free(columns);
    for (int i = first; i < program->input_count; i++) {
        if (!fb_is_numbered_with(&program->inputs[i], &program->inputs[first])) continue;
        fb_label_set_free(&inputs->values[i].labels);
        inputs->values[i].array.labels = inputs->numberings[first];
    }
    return inputs->numberings[first] != NULL;
}

static bool number_labels(const FbProgram *program, FbInputs *inputs, FbError *error) {
    for (int i = 0; i < program->input_count; i++) {
        bool is_due = program->inputs[i].kind == FB_INPUT_LABELS && !inputs->values[i].array.labels;
        if (is_due && !number_together(program, inputs, i, error)) return false;
    }
    return true;
}

static FbInputs *inputs_new(int count, int argument_count) {
    FbInputs *inputs = calloc(1, sizeof *inputs);
    if (!inputs) return NULL;
    inputs->values = calloc((size_t)count + 1, sizeof *inputs->values);
    inputs->arrays = calloc((size_t)count + 1, sizeof *inputs->arrays);
    inputs->numberings = (FbLabels **)calloc((size_t)count + 1, sizeof *inputs->numberings);
    inputs->paths = calloc((size_t)argument_count + 1, sizeof *inputs->paths);
    if (inputs->values && inputs->arrays && inputs->numberings && inputs->paths) {
        inputs->count = count;
        return inputs;
    }
    fb_inputs_free(inputs);
    return NULL;
}

FbInputs *fb_inputs_bind(const FbProgram *program, int count, const char *const *arguments, FbError *error) {
    FbInputs *inputs = inputs_new(program->input_count, count);
    FbProgram declared = *program;
    declared.input_count = fb_declared_count(program);
    Binder binder = {.program = &declared,
                     .arguments = calloc((size_t)count + 1, sizeof(Argument)),
                     .claims = calloc((size_t)program->input_count + 1, sizeof(Claim)),
                     .requests = calloc((size_t)program->input_count + 1, sizeof(FbRequest)),
                     .error = error};
    bool ok = inputs && binder.arguments && binder.claims && binder.requests;
    if (ok) {
        binder.end = binder.arguments + count;
        fenv_t callers;
        fegetenv(&callers);
        fesetenv(FE_DFL_ENV);
        ok = bind_all(&binder, arguments, inputs->values) && number_labels(&declared, inputs, error);
        fesetenv(&callers);

        for (int i = 0; i < inputs->count; i++) inputs->arrays[i] = inputs->values[i].array;
        for (Argument *argument = binder.arguments; argument < binder.end; argument++) {
            if (!argument->file) continue;
            size_t start = (size_t)(argument->value - argument->text);
            inputs->paths[argument - binder.arguments] = (FbPathPart){start, strlen(argument->file->path)};
        }
        for (Argument *argument = binder.arguments; argument < binder.end; argument++) {
            if (argument->opened_file) fb_file_close(argument->file);
        }
    } else {
        fb_error_no_memory(error);
    }
    free(binder.arguments);
    free(binder.claims);
    free(binder.requests);
    if (ok) return inputs;
    fb_inputs_free(inputs);
    return NULL;
}

const FbArray *fb_inputs_arrays(const FbInputs *inputs) { return inputs->arrays; }

FbPathPart fb_inputs_path(const FbInputs *inputs, int argument) { return inputs->paths[argument]; }

void fb_inputs_free(FbInputs *inputs) {
    if (!inputs) return;
    for (int i = 0; i < inputs->count; i++) {
        fb_value_free(&inputs->values[i]);
        free(inputs->numberings[i]);
    }
    free((void *)inputs->numberings);
    free(inputs->values);
    free(inputs->arrays);
    free(inputs->paths);
    free(inputs);
}
