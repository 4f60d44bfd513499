// A GPU as the runtime sees it: memory, copies and launches, all of which take effect in the order of the calls. Each
// driver in runtime/drivers loads its library when it is first needed, and a program links only the one that it names.
#ifndef FB_RUNTIME_DEVICE_DEVICE_H
#define FB_RUNTIME_DEVICE_DEVICE_H

#include "runtime/error.h"

// What a Vulkan device may get wrong, as bits of a set. Those in FB_EMULABLE have exact stand-ins.
typedef enum {
    FB_F32_FMA = 1 << 0,
    FB_F32_DIVISION = 1 << 1,
    FB_F32_SQRT = 1 << 2,
    FB_F32_SUBNORMALS = 1 << 3,
    FB_F64_FMA = 1 << 4,
    FB_F64_DIVISION = 1 << 5,
    FB_F64_SQRT = 1 << 6,
    FB_EMULABLE = (1 << 7) - 1,
    FB_F32_ARITHMETIC = 1 << 7, // sums, products, comparisons, rounding and conversions
    FB_F64_ARITHMETIC = 1 << 8,
    FB_F64_SUBNORMALS = 1 << 9,
} FbArithmetic;

// A launch is given words of 64 bits: these, and then the kernel's captures.
enum {
    FB_WORD_RECORD, // the address of the record of failure
    FB_WORD_FIRST,  // the launch's first task
    FB_WORD_TASKS,  // and how many it has
    FB_WORD_CAPTURES,
};

enum {
    FB_MAX_WORDS = 500,
    FB_PUSHED_WORDS = 15, // Vulkan's push constants hold these, and then the address of the rest
};

// A task that fails lowers each word of the record to its number, shifted, above one piece of the site or of a value.
// So the lowest task's failure is left whole, with no lock.
enum {
    FB_PIECE_BITS = 16,
    FB_RECORD_PIECES = 20,              // four for the site, and four for each value
    FB_RECORD_SPENT = FB_RECORD_PIECES, // made 0 by a thread that comes to the device's limit on steps
    FB_RECORD_WORDS = FB_RECORD_SPENT + 1,
};

enum { FB_MAX_TEAM = 256, FB_SHARED_BYTES = 32768, FB_VULKAN_WARP = 4 };

// The ids of a shader's specialisation constants.
enum { FB_CONSTANT_THREADS, FB_CONSTANT_STEP_LIMIT, FB_CONSTANT_EMULATED };

typedef struct {
    const uint32_t *words;
    size_t count;
} FbSpirv;

typedef struct {
    const char *name;
    const char *captures; // a letter for each: its size in bytes, `r` for an array that is only read, or else `w`
    bool can_fail;
    bool may_be_long; // it has a loop whose steps have no small bound
    FbSpirv spirv;
} FbDeviceKernel;

typedef struct FbDriver FbDriver;

typedef struct FbDeviceCode {
    const FbDriver *driver;
    const char *choice; // as given to --device, or NULL
    const FbDeviceKernel *kernels;
    int kernel_count;
    const char *ptx;     // of all the kernels
    FbSpirv probe;       // see runtime/drivers/vulkan_probe.c
    unsigned arithmetic; // the FbArithmetic on which exact and replay outputs may depend
} FbDeviceCode;

typedef struct {
    char name[256], driver_version[256];
    int64_t memory;   // bytes
    bool is_hardware; // and not a processor's imitation
    char lacks[128];  // what keeps it from running our kernels, or ""
} FbDeviceInfo;

// Each driver's own state starts with this.
typedef struct {
    const FbDriver *driver;
    FbDeviceInfo info;
    int64_t largest_array; // bytes
    int64_t max_groups;    // in one launch
    int step_limit;        // of a thread's loops all together, beyond which the device would cut them short; or 0
    unsigned wrong;        // the FbArithmetic that its own instructions get wrong
} FbDevice;

typedef struct {
    uint64_t address;
    int64_t bytes;
    void *handle;
} FbDeviceMemory;

enum { FB_MAX_DEVICES = 32 };

// A device is used by one thread at a time, though not always the same. Sizes are never 0.
struct FbDriver {
    const char *name;

    // How many there are. With none, the error gives the reason.
    int (*list)(FbDeviceInfo *infos, FbError *error);

    // `number` is a position in the list. The code must outlive the device. Fails with FB_USAGE.
    FbDevice *(*open)(int number, const FbDeviceCode *code, FbError *error);
    void (*close)(FbDevice *device);

    // The rest fail with FB_RUN_FAILED. Want of room alone is no error, and leaves the address 0.
    bool (*allocate)(FbDevice *device, int64_t bytes, FbDeviceMemory *memory, FbError *error);
    void (*release)(FbDevice *device, FbDeviceMemory memory); // earlier work may still be using it

    // The host's side of each is finished with on return.
    bool (*upload)(FbDevice *device, FbDeviceMemory to, int64_t at, const void *from, int64_t bytes, FbError *error);
    bool (*download)(FbDevice *device, void *to, FbDeviceMemory from, int64_t at, int64_t bytes, FbError *error);
    bool (*copy)(FbDevice *device, FbDeviceMemory to, int64_t to_at, FbDeviceMemory from, int64_t from_at,
                 int64_t bytes, FbError *error);

    // `threads` is a power of two from 32 to FB_MAX_TEAM. The launch may not have started on return.
    bool (*launch)(FbDevice *device, int kernel, const uint64_t *words, int word_count, int64_t groups, int threads,
                   FbError *error);
    bool (*wait)(FbDevice *device, FbError *error);
};

extern const FbDriver fb_cuda, fb_vulkan;

// The position of the device that `choice` names, by its number or part of its name; or with NULL, of the first that
// can run our kernels, hardware before any other. Gives -1 and an error of status FB_USAGE if there is none.
int fb_device_choose(const FbDriver *driver, const char *choice, FbDeviceInfo *info, FbError *error);

// Chooses and opens the code's device, unless it cannot keep the program's promises. $FLOATYBOAT_DEVICE is the choice
// if the code has none.
FbDevice *fb_device_open(const FbDeviceCode *code, FbError *error);

const char *fb_arithmetic_name(FbArithmetic arithmetic); // such as "f32 division"

#endif
