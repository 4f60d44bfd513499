// The CUDA driver and the choice of a device, on tests/mock_cuda. Once that is loaded, it answers to libcuda.so.1.
#include "tests/mock_cuda/cuda.h"
#include "tests/unit/driver_fixture.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const FbDeviceKernel KERNELS[] = {{.name = "first"}, {.name = "second"}};
static const FbDeviceCode CODE = {.driver = &fb_cuda, .kernels = KERNELS, .kernel_count = 2, .ptx = "first second"};
static const uint64_t WORDS[FB_WORD_CAPTURES] = {[FB_WORD_TASKS] = 1234};

static const MockCuda *mock;
static FbError error;

static void load_mock(void) {
    unsetenv("FLOATYBOAT_DEVICE");
    void *library = dlopen(MOCK_CUDA_PATH, RTLD_NOW);
    cr_assert(library, "%s", dlerror());
    mock = dlsym(library, "mock_cuda");
}

TestSuite(cuda, .init = load_mock, .timeout = 120);

static void close_cleanly(FbDevice *device) {
    if (device) fb_cuda.close(device);
    cr_expect(mock->objects == 0 && mock->pushed == 0 && mock->retained == 1);
}

Test(cuda, devices_are_chosen_by_number_or_name) {
    FbDeviceInfo info;
    cr_expect_eq(fb_device_choose(&fb_cuda, NULL, &info, &error), 1);
    cr_expect_str_eq(info.name, "Mock H100");
    cr_expect_str_eq(info.driver_version, "555.42.06, CUDA 12.4");
    cr_expect_eq(fb_device_choose(&fb_cuda, "2", &info, &error), 2);
    cr_expect_eq(fb_device_choose(&fb_cuda, "4090", &info, &error), 2);
    cr_expect_eq(fb_device_choose(&fb_cuda, "mock", &info, &error), 1);

    static const char *const ABSENT[] = {"4", "-1", "", "99999999999999999999999", "A100"};
    for (size_t i = 0; i < sizeof ABSENT / sizeof *ABSENT; i++) {
        cr_expect_eq(fb_device_choose(&fb_cuda, ABSENT[i], &info, &error), -1);
        expect_error(&error, FB_USAGE, "there is no cuda device `");
        expect_error(&error, FB_USAGE, "note: device 2 is Mock 4090\n");
    }
    cr_expect_eq(fb_device_choose(&fb_cuda, "0", &info, &error), -1);
    expect_error(&error, FB_USAGE, "device 0 is Mock P100, which lacks compute capability 7.0 (it has 6.0)");
}

Test(cuda, the_environment_chooses_unless_the_code_does) {
    setenv("FLOATYBOAT_DEVICE", "A100", true);
    cr_expect_not(fb_device_open(&CODE, &error));
    expect_error(&error, FB_USAGE, "$FLOATYBOAT_DEVICE");
    FbDeviceCode code = CODE;
    code.choice = "4090";
    FbDevice *device = opened(&code);
    cr_expect_str_eq(device->info.name, "Mock 4090");
    close_cleanly(device);
}

static FbDevice *open_faulty(int number, const FbDeviceCode *code, FbError *failure) {
    FbDevice *device = fb_cuda.open(number, code, failure);
    device->wrong = FB_F32_DIVISION | FB_F64_SUBNORMALS;
    return device;
}

Test(cuda, a_device_is_refused_only_for_what_is_needed_and_cannot_be_emulated) {
    FbDriver faulty = fb_cuda;
    faulty.open = open_faulty;
    FbDeviceCode code = {.driver = &faulty, .arithmetic = FB_F32_DIVISION | FB_F64_ARITHMETIC};
    close_cleanly(opened(&code));
    code.arithmetic |= FB_F64_SUBNORMALS;
    cr_expect_not(fb_device_open(&code, &error));
    expect_error(&error, FB_USAGE, "Mock H100 gets f64 subnormals wrong");
    close_cleanly(NULL);
}

Test(cuda, no_device) {
    setenv("MOCK_CUDA", "none", true);
    cr_expect_not(fb_device_open(&CODE, &error));
    expect_error(&error, FB_USAGE, "there is no cuda device: no CUDA-capable device is detected");
}

Test(cuda, refused_ptx_comes_with_the_log) {
    setenv("MOCK_CUDA", "ptx", true);
    cr_expect_not(fb_device_open(&CODE, &error));
    expect_error(&error, FB_USAGE, "note: line 7; error: a mock's\n");
    close_cleanly(NULL);
}

Test(cuda, transfers_and_want_of_room) {
    FbDevice *device = opened(&CODE);
    check_transfers(device);
    check_want_of_room(device);
    close_cleanly(device);
}

Test(cuda, a_launch_reaches_its_kernel) {
    FbDevice *device = opened(&CODE);
    cr_assert(fb_cuda.launch(device, 1, WORDS, FB_WORD_CAPTURES, 20, 64, &error), "%s", error.message);
    cr_expect_str_eq(mock->last.kernel, "second");
    cr_expect(mock->last.groups == 20 && mock->last.threads == 64 && mock->last.tasks == 1234);
    cr_expect_eq(mock->pushed, 0);
    close_cleanly(device);
}

Test(cuda, a_lost_device_fails_every_later_call) {
    setenv("MOCK_CUDA", "lost", true);
    FbDevice *device = opened(&CODE);
    FbDeviceMemory memory = allocated(device, 8), more;
    cr_assert(fb_cuda.launch(device, 0, WORDS, FB_WORD_CAPTURES, 1, 32, &error), "%s", error.message);
    char kept[] = "as was";
    cr_expect_not(fb_cuda.download(device, kept, memory, 0, sizeof kept, &error));
    expect_error(&error, FB_RUN_FAILED, "the device was lost: an illegal memory access was encountered");
    cr_expect_not(fb_cuda.wait(device, &error));
    cr_expect_not(fb_cuda.allocate(device, 8, &more, &error));
    cr_expect_str_eq(kept, "as was");
    fb_cuda.release(device, memory);
    close_cleanly(device);
}
