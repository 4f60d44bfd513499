// The one interface through which compiled code, and the reference interpreter, reach the runtime.
//
// A call that fails records why in the task and returns NULL or 1; the caller then returns 1 at once, without cleaning
// up, since the run owns every buffer. Kernels may call fb_fail and nothing else.
#ifndef FB_RUNTIME_ABI_H
#define FB_RUNTIME_ABI_H

#include "runtime/cut.h"
#include "runtime/program.h"

// Counted storage for an array's elements, in row-major order. Shapes live in the compiled code.
typedef struct FbBuffer FbBuffer;

// Room for `count` elements, aligned to 64 bytes and not cleared. A negative count stands for one that overflowed.
// `site` gives the place for the message if there is no room. Released buffers are reused, so a loop that allocates
// the same sizes in each step stops asking the system for memory.
FbBuffer *fb_buffer_new(FbTask *task, int64_t count, int64_t element_size, int64_t site);

// For an array that a kernel may turn out not to make. If there is no room, this gives a buffer of no bytes.
FbBuffer *fb_buffer_try(FbTask *task, int64_t count, int64_t element_size);
int64_t fb_buffer_bytes(FbTask *task, FbBuffer *buffer);

void *fb_buffer_data(FbTask *task, FbBuffer *buffer);
void fb_buffer_retain(FbTask *task, FbBuffer *buffer);
void fb_buffer_release(FbTask *task, FbBuffer *buffer);

// Trades a reference for a buffer of the same contents that may be written: the same one if nobody else holds it and
// it is no input, else a copy.
FbBuffer *fb_buffer_unshare(FbTask *task, FbBuffer *buffer, int64_t site);

// Inputs, by position in FbProgram.inputs. One that was not given has length 0 on each axis and one zero element.
int64_t fb_input_given(FbTask *task, int64_t input);
int64_t fb_input_length(FbTask *task, int64_t input, int64_t axis);
FbBuffer *fb_input_buffer(FbTask *task, int64_t input); // a new reference; a scalar is a buffer of one element

// Hands over a reference as an output. Unless `canonical`, its NaNs are still to be made the one quiet NaN.
int32_t fb_output(FbTask *task, int64_t output, FbBuffer *buffer, const int64_t *lengths, int64_t canonical);

int64_t fb_workers(FbTask *task);
double fb_clock(FbTask *task);    // seconds since 1970
int64_t fb_entropy(FbTask *task); // 63 random bits

// fb_cut_tasks for this run; `cut` is an FbCut.
int64_t fb_task_length(FbTask *task, int64_t count, int64_t cost, int64_t cut);

// Works on the indices from `begin` up to `end`. No two tasks that run at once have the same `worker`, which is below
// fb_workers(). Returns 0, or 1 after fb_fail.
typedef int32_t FbKernel(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker);

// Runs `kernel` on [0, length), [length, 2 * length), ... up to `count`, and on nothing if `count` is 0. If several
// tasks fail, the failure of the one with the lowest indices is kept.
int32_t fb_launch(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length);

// The rest, up to fb_fail, is for programs whose kernels run on a GPU. Their pointers are still the host's. The runtime
// keeps a copy of a buffer on the device, and moves the contents to whichever side needs them.

typedef enum {
    FB_DEVICE_GRAIN,   // of the run, or 0
    FB_DEVICE_SCRATCH, // the bytes that one launch's tasks may use between them
} FbDeviceNumber;

int64_t fb_device_number(FbTask *task, int64_t which);

// Each comes before the host's own access to those bytes, or with -1 to any of their buffer.
int32_t fb_device_read(FbTask *task, const void *address, int64_t bytes);
int32_t fb_device_write(FbTask *task, void *address, int64_t bytes);
int32_t fb_device_copy(FbTask *task, void *to, const void *from, int64_t bytes);

enum { FB_BY_DEVICE, FB_BY_HOST }; // who runs tasks of one thread; any other manner is the size of a team
enum { FB_LAUNCH_DECLINED = 2 };   // a team came to the device's limit on steps, and what it wrote is void

// Runs `count` tasks of the program's device kernel of that number, `at_once` in each launch. `twin` is the same kernel
// for the host, or NULL; it takes over from threads that come to the limit. Pointers must be to buffers' starts.
int32_t fb_device_launch(FbTask *task, int64_t kernel, FbKernel *twin, const void *captures, int64_t count,
                         int64_t at_once, int64_t manner);

// Integers are passed sign- or zero-extended and floats as their bits, an f32 in the low half.
void fb_fail(FbTask *task, int64_t site, int64_t value0, int64_t value1, int64_t value2, int64_t value3);

#endif
