// Picks one of a driver's devices, and says what there is when none will do.
#include "runtime/device/device.h"

#include <stdlib.h>
#include <string.h>

const char *fb_arithmetic_name(FbArithmetic arithmetic) {
    switch (arithmetic) {
    case FB_F32_FMA: return "f32 fma";
    case FB_F32_DIVISION: return "f32 division";
    case FB_F32_SQRT: return "f32 sqrt";
    case FB_F32_SUBNORMALS: return "f32 subnormals";
    case FB_F64_FMA: return "f64 fma";
    case FB_F64_DIVISION: return "f64 division";
    case FB_F64_SQRT: return "f64 sqrt";
    case FB_F32_ARITHMETIC: return "f32 arithmetic";
    case FB_F64_ARITHMETIC: return "f64 arithmetic";
    case FB_F64_SUBNORMALS: return "f64 subnormals";
    default: return "arithmetic";
    }
}

// Digits alone are a number if a device has it, and otherwise part of a name, as in 4090. One digit is never that.
static bool is_named(const FbDeviceInfo *infos, int count, int position, const char *choice) {
    if (!choice) return true;
    if (*choice && !choice[strspn(choice, "0123456789")]) {
        long number = strtol(choice, NULL, 10);
        if (number < count || !choice[1]) return number == position;
    }
    return *choice && strcasestr(infos[position].name, choice);
}

static int merit(const FbDeviceInfo *info) { return *info->lacks ? 0 : 1 + info->is_hardware; }

static void note_devices(const FbDeviceInfo *infos, int count, FbError *error) {
    for (int i = 0; i < count; i++)
        fb_error_note(error, "note: device %d is %s%s%s", i, infos[i].name, *infos[i].lacks ? ", which lacks " : "",
                      infos[i].lacks);
}

int fb_device_choose(const FbDriver *driver, const char *choice, FbDeviceInfo *info, FbError *error) {
    FbDeviceInfo infos[FB_MAX_DEVICES];
    int count = driver->list(infos, error), best = -1;
    if (count == 0) {
        error->status = FB_USAGE;
        return -1;
    }
    for (int i = 0; i < count; i++)
        if (is_named(infos, count, i, choice) && (best < 0 || merit(&infos[i]) > merit(&infos[best]))) best = i;
    if (best >= 0 && !*infos[best].lacks) {
        if (info) *info = infos[best];
        return best;
    }

    if (!choice)
        fb_error(error, FB_USAGE, "no %s device here can run Floatyboat's kernels", driver->name);
    else if (best < 0)
        fb_error(error, FB_USAGE, "there is no %s device `%s`", driver->name, fb_show_string(choice).text);
    else
        fb_error(error, FB_USAGE, "%s device %d cannot run Floatyboat's kernels", driver->name, best);
    note_devices(infos, count, error);
    return -1;
}

FbDevice *fb_device_open(const FbDeviceCode *code, FbError *error) {
    const char *set = getenv("FLOATYBOAT_DEVICE");
    const char *choice = code->choice ? code->choice : set && *set ? set : NULL;
    int number = fb_device_choose(code->driver, choice, NULL, error);
    if (number < 0 && choice && !code->choice) fb_error_note(error, "note: $FLOATYBOAT_DEVICE names the device");
    FbDevice *device = number < 0 ? NULL : code->driver->open(number, code, error);
    unsigned broken = device ? code->arithmetic & device->wrong & ~(unsigned)FB_EMULABLE : 0;
    if (!broken) return device;

    fb_error(error, FB_USAGE, "%s gets %s wrong, so it cannot keep this program's `exact` and `replay` demands",
             device->info.name, fb_arithmetic_name((FbArithmetic)(broken & -broken)));
    for (broken &= broken - 1; broken; broken &= broken - 1)
        fb_error_note(error, "note: it also gets %s wrong", fb_arithmetic_name((FbArithmetic)(broken & -broken)));
    fb_error_note(error, "help: choose another device or back end");
    code->driver->close(device);
    return NULL;
}
