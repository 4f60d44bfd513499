// A launch's words and memory, its record of failure, and its teams. library.c says how these files are read.

layout(push_constant) uniform Launch { uint64_t fb_words[FB_PUSHED_WORDS + 1]; };

layout(buffer_reference, buffer_reference_align = $N) readonly buffer $t_input { $S element; };

layout(buffer_reference, buffer_reference_align = $N) buffer $t_output { $S element; };

layout(buffer_reference, buffer_reference_align = $N) coherent buffer $t_coherent { $S element; };

uint64_t fb_further_word(const int word) {
    return u64_input(fb_words[FB_PUSHED_WORDS] + 8 * (word - FB_PUSHED_WORDS)).element;
}

uint64_t fb_record_word(const int word) { return fb_words[FB_WORD_RECORD] + 8 * word; }

// lavapipe cuts every loop short once a subgroup has made some number of passes through loops, in all. So where there
// is a limit, each thread counts its own, and beyond it is *spent*: it leaves each loop, and keeps its unfinished
// values away from memory and from other threads.
layout(constant_id = FB_CONSTANT_STEP_LIMIT) const int fb_step_limit = 0;

int fb_steps;

bool fb_is_spent() { return fb_step_limit != 0 ? fb_steps > fb_step_limit : false; }

bool fb_step(const int cost) {
    if (fb_step_limit != 0) fb_steps += cost;
    return !fb_is_spent();
}

void fb_spend_if(const bool condition) { fb_steps = mix(fb_steps, fb_step_limit + 1, condition); }

void fb_report_if_spent() {
    if (fb_is_spent()) u64_coherent(fb_record_word(FB_RECORD_SPENT)).element = 0;
}

int fb_safe_index(const int index) { return mix(index, 0, fb_is_spent()); }

uint64_t fb_safe_address(const uint64_t address) { return mix(address, fb_record_word(0), fb_is_spent()); }

uint64_t $t_at(const uint64_t pointer, const int64_t offset) { return pointer + uint64_t(offset) * $N; }

void fb_barrier() {
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease);
}

// A spent thread may skip barriers or reach extra ones. That holds nobody up on lavapipe, and it has told the others
// before they go on.
void fb_counted_barrier() {
    fb_report_if_spent();
    fb_barrier();
    if (fb_step_limit != 0) fb_spend_if(u64_coherent(fb_record_word(FB_RECORD_SPENT)).element == 0);
}

// A partner that is spent may have left the loop already.
void fb_check_partner(const uint bits) {
    if (fb_step_limit != 0)
        fb_spend_if((subgroupBallot(!fb_is_spent()).x >> (gl_SubgroupInvocationID ^ bits) & 1) == 0);
}

$T $t_exchange(const $T a, const uint bits) {
    uvec2 halves = unpackUint2x32($t_to_word(a));
    halves.x = subgroupShuffleXor(halves.x, bits);
    if ($N == 8) halves.y = subgroupShuffleXor(halves.y, bits);
    return $t_of_word(packUint2x32(halves));
}

int64_t fb_site = -1, fb_value0, fb_value1, fb_value2, fb_value3;

void fb_fail(const int64_t site, const int64_t a, const int64_t b, const int64_t c, const int64_t d) {
    fb_site = site, fb_value0 = a, fb_value1 = b, fb_value2 = c, fb_value3 = d;
}

// Each piece goes under the task's number, so the lowest task's are all kept.
void fb_record_failure(const int64_t task) {
    if (fb_site < 0) return;
    [[dont_unroll]] for (int piece = 0; piece < FB_RECORD_PIECES; piece++) {
        const int64_t bits = fb_site >> piece % 4 * FB_PIECE_BITS & (1 << FB_PIECE_BITS) - 1;
        atomicMin(u64_output(fb_record_word(piece)).element, uint64_t(task << FB_PIECE_BITS | bits));
        if (piece % 4 == 3) fb_fail(fb_value0, fb_value1, fb_value2, fb_value3, 0);
    }
}
