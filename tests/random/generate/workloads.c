// Makes a statement of a workload's pattern: chooses among its forms, sizes it, and declares what it reads.
#include "tests/random/generate/workloads.h"

#include "tests/random/generate/generator.h"

#include <string.h>

// The work of the longest case, and that of making an element of an operand.
enum { USUAL_WORK = 1000000, RARE_WORK = 6 * USUAL_WORK, OPERAND_WORK = 4, LONGEST_CONSTANT = 160 };

static const char LENGTH_LETTERS[SIZES + 1] = "nmk";

static const struct {
    const char *letters, *axes;
} OPERANDS[] = {{"xyitlL", "n"}, {"uj", "m"}, {"w", "k"},  {"AB", "nm"},
                {"C", "mk"},     {"D", "km"}, {"E", "mn"}, {"F", "nk"}};

typedef struct {
    Generator *g;
    const Workload *workload;
    const char *pattern; // with its forms chosen
    FbType type;
    Length *lengths;
    const char *operands[128]; // by letter
    Text declarations;
} Job;

// Copies up to the `?` or `)` that ends a form, choosing within it, and moves `*at` there.
static const char *choose_forms(Generator *g, const char **at) {
    Text text = {0};
    for (int depth = 0; **at && (depth > 0 || !strchr("?)", **at)); ++*at) {
        if (strncmp(*at, "$(", 2) != 0) {
            depth += (**at == '(') - (**at == ')');
            if (strncmp(*at, " ?", 2) != 0) text_append(&text, *at, 1);
            continue;
        }
        Words forms = {0};
        do {
            *at += 2; // past `$(` or `? `
            const char *form = choose_forms(g, at);
            PUSH(forms, form);
        } while (**at == '?');
        REQUIRE(**at == ')');
        text_print(&text, "%s", forms.items[between(g, 0, forms.count - 1)]);
    }
    return text_string(&text);
}

static int axis_of(char letter) { return (int)(strchr(LENGTH_LETTERS, letter) - LENGTH_LETTERS); }

static double product_of(const char *axes, const int64_t *sizes) {
    double product = 1;
    for (; *axes; axes++) product *= (double)sizes[axis_of(*axes)];
    return product;
}

static bool mentions(const Job *job, char letter) { return strstr(job->pattern, format("$%c", letter)) != NULL; }

// Each length counts by itself too, as a result may be that long.
static double work_of(const Job *job, const int64_t *sizes) {
    double work = job->workload->work * product_of(job->workload->loops, sizes);
    for (int i = 0; i < SIZES; i++) work += OPERAND_WORK * (double)sizes[i];
    for (int i = 0; i < COUNT_OF(OPERANDS); i++)
        for (const char *letter = OPERANDS[i].letters; *letter; letter++)
            if (mentions(job, *letter)) work += OPERAND_WORK * product_of(OPERANDS[i].axes, sizes);
    return work;
}

static bool uses_length(const Job *job, char length) {
    for (int i = 0; i < COUNT_OF(OPERANDS); i++)
        for (const char *letter = OPERANDS[i].letters; *letter; letter++)
            if (mentions(job, *letter) && strchr(OPERANDS[i].axes, length)) return true;
    return mentions(job, length);
}

// Often just at, below or above a multiple of a large power of two.
static int64_t awkward(Generator *g, int64_t size) {
    if (size < 8 || chance(g, 40)) return size - between(g, 0, (int)size / 8);
    int64_t unit = INT64_C(1) << (63 - __builtin_clzll((uint64_t)size) - between(g, 0, 2));
    return size / unit * unit + between(g, -1, 1);
}

// The lengths grow in turn, as often as `paces` says, until the work or their limits stop them.
static void grow(const Job *job, int64_t *sizes, const int64_t *most, const int *paces, double work) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = 0; i < SIZES; i++) {
            for (int step = 0; step < paces[i] && sizes[i] < most[i]; step++) {
                int64_t old = sizes[i];
                sizes[i] += old / 4 < most[i] - old ? old / 4 + 1 : most[i] - old;
                if (work_of(job, sizes) > work) sizes[i] = old;
                has_grown |= sizes[i] > old;
            }
        }
    }
}

// After two small cases come an even one, one that is long on a later axis, and one that is long on the first.
static void choose_case(const Job *job, int which, const int64_t *least, const int64_t *limits) {
    Generator *g = job->g;
    int64_t sizes[SIZES], most[SIZES];
    int paces[SIZES];
    int longest = which == 4 ? 0 : which == 3 ? 1 + (limits[2] > least[2] && chance(g, 30)) : -1;
    for (int i = 0; i < SIZES; i++) {
        sizes[i] = least[i];
        most[i] = which == 0 ? between(g, 0, 2) : which == 1 ? between(g, 5, 40) : limits[i];
        if (limits[i] < INT32_MAX && limits[i] > least[i]) most[i] = between(g, (int)least[i], (int)limits[i]);
        if (most[i] > limits[i]) most[i] = limits[i];
        paces[i] = i == longest ? between(g, 2, 6) : 1;
    }
    double work = which == 4 && chance(g, 8) ? RARE_WORK : USUAL_WORK;
    if (which == 3) work /= between(g, 1, 8);
    grow(job, sizes, most, paces, work);
    for (int i = 0; i < SIZES; i++) {
        int64_t size = sizes[i] > least[i] ? awkward(g, sizes[i]) : least[i];
        job->lengths[i].low[which] = job->lengths[i].high[which] = size > least[i] ? size : least[i];
    }
}

// A later length is sometimes a constant, which lets loops be unrolled and arrays be local.
static void declare_lengths(Job *job) {
    Generator *g = job->g;
    int64_t least[SIZES], most[SIZES] = {0, job->workload->most_m, job->workload->most_k};
    bool is_input[SIZES];
    for (int i = 0; i < SIZES; i++) {
        bool is_used = uses_length(job, LENGTH_LETTERS[i]);
        is_input[i] = is_used && (i == 0 || chance(g, most[i] ? 50 : 85));
        least[i] = job->workload->least;
        if (!is_input[i]) {
            int highest = !is_used ? 3 : most[i] ? (int)most[i] : LONGEST_CONSTANT;
            least[i] = most[i] = between(g, least[i] > 1 ? (int)least[i] : 1, highest);
        }
        if (!most[i]) most[i] = INT32_MAX;
        const char *text = is_input[i] ? new_name(g, "n") : format("%d", (int)least[i]);
        job->lengths[i] = (Length){.text = text, .class = FB_CLASS_EXACT};
    }
    for (int c = 0; c < CASES; c++) choose_case(job, c, least, most);
    for (int i = 0; i < SIZES; i++)
        if (is_input[i]) declare_size(g, &job->lengths[i], &job->declarations);
}

static Kind kind_of(const Job *job, char letter) {
    for (int i = 0; i < COUNT_OF(OPERANDS); i++) {
        if (!strchr(OPERANDS[i].letters, letter)) continue;
        Kind kind = scalar_of(job->type);
        for (const char *axis = OPERANDS[i].axes; *axis; axis++)
            kind = with_axis(kind, kind.rank, &job->lengths[axis_of(*axis)]);
        return kind;
    }
    BUG("no operand $%c", letter);
}

// Mostly a plain input, which is what the special paths look for; otherwise something to fuse.
static const char *array_operand(Job *job, Kind kind) {
    Generator *g = job->g;
    const char *value = declare_data_input(g, kind, false, &job->declarations);
    if (chance(g, 75)) {
        value = program_add(g->program, (Piece){value, {plainest(kind), noise(g, kind)}, kind_text(kind)});
    } else {
        g->fuel = between(g, 0, 1);
        memset(g->work, 0, sizeof g->work);
        value = produce(g, kind);
    }
    return value;
}

static const char *operand(char letter, void *context);

static const char *make_operand(Job *job, char letter) {
    Generator *g = job->g;
    if (strchr(LENGTH_LETTERS, letter)) return job->lengths[axis_of(letter)].text;
    if (letter == 'T') return fb_type_name(job->type);
    if (letter == 'K') return new_name(g, "kinds");
    Kind kind = kind_of(job, letter);
    if (letter == 't') return declare_dates(g, kind.axes[0], &job->declarations);
    if (letter == 'l' || letter == 'L') return declare_labels(g, kind.axes[0], operand('K', job), &job->declarations);

    const char *value = NULL;
    if (letter == 'i' || letter == 'j')
        value = format("hash(seed * %d + (0..%s)) >> 20 & 0x3fffffff", between(g, 1, 99), kind.axes[0]->text);
    else
        value = array_operand(job, kind);
    const char *name = new_name(g, "v");
    text_print(&job->declarations, "%s", as_statement(g, format("%s%s := %s\n", class_prefix(g), name, value)));
    return name;
}

static const char *operand(char letter, void *context) {
    Job *job = context;
    const char **known = &job->operands[(unsigned char)letter];
    if (!*known) *known = make_operand(job, letter);
    return *known;
}

// Its lengths and its work are its own, so the rest of the program neither sees the first nor pays for the second.
const char *declare_workload(Generator *g, int row) {
    Generator before = *g;
    const char *at = WORKLOADS[row].pattern;
    Job job = {.g = g, .workload = &WORKLOADS[row], .lengths = NEW_ARRAY(Length, SIZES)};
    job.pattern = choose_forms(g, &at);
    REQUIRE(!*at);
    job.type = pick_type(g, job.workload->types);
    declare_lengths(&job);
    const char *value = noted(job.workload->feature, format("{\n%s\n}", fill(job.pattern, operand, &job)));
    g->scope = before.scope;
    memcpy(g->work, before.work, sizeof g->work);
    return format("%s%s", text_string(&job.declarations), declare_unread(g, g->scope.class, value));
}
