// How ranks talk. Private to the runtime.
//
// All talk is in *meetings*, which every rank enters in the same order, and which number the *steps* of a run: odd in a
// meeting and even between two. A rank that fails sends its step round the ring of ranks, and each gives up the first
// wait that comes after that step. So every earlier failure is still met, and a run that succeeds pays nothing.
#ifndef FB_RUNTIME_RANKS_LINK_H
#define FB_RUNTIME_RANKS_LINK_H

#include "runtime/ranks/ranks.h"

// Bytes that grow. All zeros is empty.
typedef struct {
    char *bytes;
    size_t size, capacity;
} FbPacket;

char *fb_packet_extend(FbPacket *packet, size_t more); // gives the new part, or NULL
void fb_packet_free(FbPacket *packet);

typedef struct {
    void *data;
    int64_t bytes; // any number; none is no message
    int peer;
    bool is_outgoing;
} FbMessage;

// Of all ranks, since they last settled.
typedef struct {
    FbStatus status;
    int failed_rank; // whose message stands, if the status is not FB_OK
    int64_t messages, bytes;
    double seconds; // the longest
} FbVerdict;

void fb_link_open(int rank, int count);
void fb_link_close(void);

void fb_meeting_begin(void);
bool fb_meeting_end(bool is_ok); // gives `is_ok`; after a failure the meeting never ends

// These give false if there is no memory or, if fb_link_has_given_up(), because another rank has failed. Outside a
// meeting, a rank may only receive, and from a lower one.
bool fb_link_exchange(const FbMessage *messages, int count);
bool fb_link_send(const void *data, int64_t bytes, int peer);
bool fb_link_receive(void *data, int64_t bytes, int peer);
bool fb_link_has_given_up(void);

// For a receiver that does not know the size.
bool fb_packet_send(const FbPacket *packet, int peer);
bool fb_packet_receive(FbPacket *packet, int peer);

// Ranks form a binomial tree: the children of r are r + 1, r + 2, r + 4, ... while that step is below this.
int fb_link_span(int rank);
bool fb_link_broadcast(void *data, int64_t bytes, int root);

// Every rank says how it fared since they last settled, and all get the verdict.
FbVerdict fb_link_settle(FbStatus status, double seconds);
FbVerdict fb_link_last_verdict(void);

// The same for a function that fills an FbError, whose message it empties unless that is the one that stands.
bool fb_link_conclude(bool is_ok, double seconds, FbError *error);

#endif
