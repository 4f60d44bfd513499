// Messages between ranks, and how they agree on a failure; see link.h.
#include "runtime/ranks/link.h"

#include "runtime/machine.h"
#include "runtime/ranks/mpi.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_MESSAGE = 1 << 30, // MPI counts in an int
    FIRST_PART = 4096,         // of a packet, with its size
    FEW_REQUESTS = 8,
    SPINS = 256,         // before a waiting rank lets others have its core
    PATIENCE = 10000000, // nanoseconds, before it sleeps between looks
    EPOCHS = 8192,
};

typedef enum { TAG_DATA, TAG_ALERT, TAG_VERDICT, TAGS } Tag;

typedef struct {
    int64_t step, rank;
} Moment;

typedef struct {
    Moment failure;
    FbVerdict verdict;
} Tally;

static const Moment NEVER = {INT64_MAX, 0};

static struct {
    int rank, count;
    int epoch; // of tags, so that what a failure leaves unreceived is never taken for something later
    int64_t step, messages, bytes;
    Moment earliest, incoming; // failures
    FbRequestHandle listening;
    bool has_given_up;
    FbVerdict verdict;
} link = {.count = 1};

int fb_ranks_count(void) { return link.count; }
int fb_ranks_own(void) { return link.rank; }
bool fb_link_has_given_up(void) { return link.has_given_up; }
FbVerdict fb_link_last_verdict(void) { return link.verdict; }

static int tag_of(Tag tag) { return link.epoch * TAGS + (int)tag; }
static bool is_before(Moment a, Moment b) { return a.step < b.step || (a.step == b.step && a.rank < b.rank); }

static void listen(void) {
    link.listening = fb_mpi_receive(&link.incoming, sizeof link.incoming, (link.rank + link.count - 1) % link.count,
                                    tag_of(TAG_ALERT));
}

void fb_link_open(int rank, int count) {
    link.rank = rank;
    link.count = count;
    link.earliest = NEVER;
    listen();
}

void fb_link_close(void) {
    fb_mpi_cancel(&link.listening);
    link.count = 1;
}

static void pass_on(Moment failure) {
    if (!is_before(failure, link.earliest)) return;
    link.earliest = failure;
    FbRequestHandle alert = fb_mpi_send(&failure, sizeof failure, (link.rank + 1) % link.count, tag_of(TAG_ALERT));
    while (!fb_mpi_is_done(&alert)) sched_yield();
}

// Gives false if it should give up. A long message moves only while both sides call MPI, so they must not sleep.
static bool wait_for(FbRequestHandle *request, bool may_give_up, bool may_sleep) {
    int64_t start = 0;
    Moment now = {link.step, link.step % 2 ? link.count : link.rank};
    for (int64_t spins = 0; !fb_mpi_is_done(request); spins++) {
        if (spins < SPINS) continue;
        if (fb_mpi_is_done(&link.listening)) {
            Moment failure = link.incoming;
            listen();
            pass_on(failure);
        }
        if (may_give_up && is_before(link.earliest, now)) return false;
        if (spins == SPINS) start = fb_nanoseconds();
        if (may_sleep && fb_nanoseconds() - start > PATIENCE)
            nanosleep(&(struct timespec){.tv_nsec = PATIENCE / 100}, NULL);
        else
            sched_yield();
    }
    return true;
}

int fb_link_span(int rank) { return rank ? rank & -rank : link.count; }

static void move_tally(Tally *tally, int peer, bool is_outgoing) {
    FbRequestHandle request = is_outgoing ? fb_mpi_send(tally, sizeof *tally, peer, tag_of(TAG_VERDICT))
                                          : fb_mpi_receive(tally, sizeof *tally, peer, tag_of(TAG_VERDICT));
    wait_for(&request, false, true);
}

static void add_tally(Tally *total, const Tally *other) {
    if (is_before(other->failure, total->failure)) {
        total->failure = other->failure;
        total->verdict.status = other->verdict.status;
        total->verdict.failed_rank = other->verdict.failed_rank;
    }
    total->verdict.messages += other->verdict.messages;
    total->verdict.bytes += other->verdict.bytes;
    if (other->verdict.seconds > total->verdict.seconds) total->verdict.seconds = other->verdict.seconds;
}

FbVerdict fb_link_settle(FbStatus status, double seconds) {
    if (link.has_given_up) {
        link.has_given_up = false;
        return link.verdict;
    }
    Tally tally = {status == FB_OK ? NEVER : (Moment){link.step, link.rank},
                   {status, link.rank, link.messages, link.bytes, seconds}};
    pass_on(tally.failure);
    int span = fb_link_span(link.rank);
    for (int step = 1; step < span && link.rank + step < link.count; step *= 2) {
        Tally other;
        move_tally(&other, link.rank + step, false);
        add_tally(&tally, &other);
    }
    if (link.rank > 0) {
        move_tally(&tally, link.rank - span, true);
        move_tally(&tally, link.rank - span, false);
    }
    for (int step = 1; step < span && link.rank + step < link.count; step *= 2)
        move_tally(&tally, link.rank + step, true);

    link.messages = link.bytes = 0;
    link.step += 2;
    if (tally.verdict.status != FB_OK) {
        fb_mpi_cancel(&link.listening);
        link.epoch = (link.epoch + 1) % EPOCHS;
        link.step = 0;
        fb_link_open(link.rank, link.count);
    }
    return link.verdict = tally.verdict;
}

bool fb_link_conclude(bool is_ok, double seconds, FbError *error) {
    FbVerdict verdict = fb_link_settle(is_ok ? FB_OK : error->status, seconds);
    if (verdict.status == FB_OK) return true;
    error->status = verdict.status;
    if (verdict.failed_rank != link.rank) error->message[0] = '\0';
    return false;
}

void fb_meeting_begin(void) { link.step++; }

bool fb_meeting_end(bool is_ok) {
    link.step += is_ok;
    return is_ok;
}

typedef struct {
    FbRequestHandle handle;
    bool is_outgoing;
} Request;

// The ranks settle here, since a message that has been matched is still read from its sender's memory until then.
static void give_up(Request *requests, int64_t count) {
    for (int64_t i = 0; i < count; i++) (requests[i].is_outgoing ? fb_mpi_forget : fb_mpi_cancel)(&requests[i].handle);
    fb_link_settle(FB_OK, 0);
    link.has_given_up = true;
}

static int64_t post(const FbMessage *message, Request *requests) {
    int64_t count = 0;
    for (int64_t done = 0; done < message->bytes; done += LONGEST_MESSAGE) {
        int size = (int)(message->bytes - done < LONGEST_MESSAGE ? message->bytes - done : LONGEST_MESSAGE);
        char *data = (char *)message->data + done;
        requests[count++] =
            (Request){message->is_outgoing ? fb_mpi_send(data, size, message->peer, tag_of(TAG_DATA))
                                           : fb_mpi_receive(data, size, message->peer, tag_of(TAG_DATA)),
                      message->is_outgoing};
    }
    link.messages += message->is_outgoing ? count : 0;
    link.bytes += message->is_outgoing ? message->bytes : 0;
    return count;
}

bool fb_link_exchange(const FbMessage *messages, int count) {
    int64_t most = 0, posted = 0, done = 0;
    bool is_short = true;
    for (int i = 0; i < count; i++) {
        most += messages[i].bytes / LONGEST_MESSAGE + 1;
        is_short &= messages[i].bytes <= FIRST_PART;
    }
    Request few[FEW_REQUESTS], *requests = most <= FEW_REQUESTS ? few : malloc((size_t)most * sizeof *requests);
    if (!requests) return false;
    for (int i = 0; i < count; i++) posted += post(&messages[i], requests + posted);
    while (done < posted && wait_for(&requests[done].handle, true, is_short)) done++;
    if (done < posted) give_up(requests + done, posted - done);
    if (requests != few) free(requests);
    return done == posted;
}

bool fb_link_send(const void *data, int64_t bytes, int peer) {
    return fb_link_exchange(&(FbMessage){(void *)data, bytes, peer, true}, 1);
}

bool fb_link_receive(void *data, int64_t bytes, int peer) {
    return fb_link_exchange(&(FbMessage){data, bytes, peer, false}, 1);
}

// The child with the most ranks below it comes first.
bool fb_link_broadcast(void *data, int64_t bytes, int root) {
    int own = (link.rank - root + link.count) % link.count, span = fb_link_span(own), count = 0;
    if (own > 0 && !fb_link_receive(data, bytes, (own - span + root) % link.count)) return false;
    FbMessage messages[32];
    for (int step = 1 << 30; step > 0; step /= 2)
        if (step < span && step < link.count - own)
            messages[count++] = (FbMessage){data, bytes, (own + step + root) % link.count, true};
    return fb_link_exchange(messages, count);
}

char *fb_packet_extend(FbPacket *packet, size_t more) {
    if (!packet->bytes || more > packet->capacity - packet->size) {
        size_t capacity = packet->size + packet->size / 2 + more + FIRST_PART;
        char *bytes = realloc(packet->bytes, capacity);
        if (!bytes) return NULL;
        packet->bytes = bytes;
        packet->capacity = capacity;
    }
    packet->size += more;
    return packet->bytes + packet->size - more;
}

void fb_packet_free(FbPacket *packet) {
    free(packet->bytes);
    *packet = (FbPacket){0};
}

typedef struct {
    int64_t size;
    char bytes[FIRST_PART - sizeof(int64_t)];
} FirstPart;

static int64_t size_in(const FirstPart *first) {
    return first->size < (int64_t)sizeof first->bytes ? first->size : (int64_t)sizeof first->bytes;
}

bool fb_packet_send(const FbPacket *packet, int peer) {
    FirstPart first;
    first.size = (int64_t)packet->size;
    int64_t size = size_in(&first);
    memcpy(first.bytes, packet->bytes, (size_t)size);
    return fb_link_exchange((FbMessage[]){{&first, (int64_t)sizeof first.size + size, peer, true},
                                          {packet->bytes + size, first.size - size, peer, true}},
                            2);
}

bool fb_packet_receive(FbPacket *packet, int peer) {
    FirstPart first;
    first.size = 0;
    packet->size = 0;
    if (!fb_link_receive(&first, sizeof first, peer) || !fb_packet_extend(packet, (size_t)first.size)) return false;
    int64_t size = size_in(&first);
    memcpy(packet->bytes, first.bytes, (size_t)size);
    return fb_link_receive(packet->bytes + size, first.size - size, peer);
}
