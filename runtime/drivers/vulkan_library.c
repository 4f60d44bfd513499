// Opens Vulkan's loader on first use, makes the instance, and looks up the functions through it.
#include "runtime/drivers/vulkan_library.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *fb_vulkan_reason(VkResult result) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_DEVICE_LOST: return "the device was lost";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver could not start";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no driver for Vulkan 1.2 is installed";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a layer that the environment asks for is missing";
    case VK_ERROR_MEMORY_MAP_FAILED: return "the driver could not map its memory";
    case VK_ERROR_TOO_MANY_OBJECTS: return "the driver has too many objects";
    default: return "the driver refused";
    }
}

// Only a layer that the user has asked for calls this. Left alone, it would write among the program's outputs.
static VKAPI_ATTR VkBool32 VKAPI_CALL pass_on(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                              VkDebugUtilsMessageTypeFlagsEXT types,
                                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *context) {
    (void)severity, (void)types, (void)context;
    fprintf(stderr, "vulkan: %s\n", data->pMessage);
    return VK_FALSE;
}

static const VkDebugUtilsMessengerCreateInfoEXT MESSENGER = {
    .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
    .pfnUserCallback = pass_on,
};

// Mesa's layer for choosing a display's device complains if there is no desktop, and only the environment turns it off.
// setenv could free the list under another thread, so a second list stands in for a moment, and is never freed.
static char **environment_without_desktop(void) {
    static char **volatile list;
    const char *folder = getenv("XDG_RUNTIME_DIR");
    if (!environ || list || (folder && *folder == '/')) return environ;
    size_t count = 0;
    while (environ[count]) count++;
    list = (char **)calloc(count + 2, sizeof *list);
    if (!list) return environ;
    memcpy((void *)list, (void *)environ, count * sizeof *list);
    list[count] = "NODEVICE_SELECT=1";
    return list;
}

static VkResult create_instance(PFN_vkGetInstanceProcAddr find, VkInstance *instance) {
    static const char *const EXTENSION = VK_EXT_DEBUG_UTILS_EXTENSION_NAME; // which the loader itself provides
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Floatyboat", .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pNext = &MESSENGER,
                                       .pApplicationInfo = &application,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &EXTENSION};
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    char **before = environ, **quiet = environment_without_desktop();
    environ = quiet;
    VkResult result = create(&info, NULL, instance);
    if (environ == quiet) environ = before;
    return result;
}

static VkResult start(FbVulkanLibrary *vk, PFN_vkGetInstanceProcAddr find) {
    VkResult result = create_instance(find, &vk->instance);
    if (result != VK_SUCCESS) return result;
    bool is_whole = true;
#define FIND(name) is_whole &= (vk->name = (PFN_vk##name)find(vk->instance, "vk" #name)) != NULL;
    FB_VULKAN_FUNCTIONS(FIND)
#undef FIND
    vk->device_count = FB_MAX_DEVICES;
    result = is_whole ? vk->EnumeratePhysicalDevices(vk->instance, &vk->device_count, vk->devices)
                      : VK_ERROR_INCOMPATIBLE_DRIVER;
    if (result < 0 || vk->device_count == 0) {
        vk->device_count = 0;
        if (vk->DestroyInstance) vk->DestroyInstance(vk->instance, NULL);
        return result;
    }
    PFN_vkCreateDebugUtilsMessengerEXT listen =
        (PFN_vkCreateDebugUtilsMessengerEXT)find(vk->instance, "vkCreateDebugUtilsMessengerEXT");
    if (listen) listen(vk->instance, &MESSENGER, NULL, &vk->messenger);
    return VK_SUCCESS;
}

static bool load(FbVulkanLibrary *vk, FbError *error) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    PFN_vkGetInstanceProcAddr find = loader ? (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    VkResult result = find ? start(vk, find) : VK_SUCCESS;
    if (vk->device_count > 0) return true;
    // This is how the loader says that none of its drivers has found a device.
    bool has_none = result == VK_SUCCESS || result == VK_ERROR_INITIALIZATION_FAILED;
    fb_error(error, FB_USAGE, "there is no vulkan device: %s",
             !find      ? dlerror()
             : has_none ? "no driver has found one"
                        : fb_vulkan_reason(result));
    return fb_error_note(error, "help: install Vulkan's loader and a driver (on Debian, `apt install libvulkan1 "
                                "mesa-vulkan-drivers`)");
}

bool fb_vulkan_refuse_fork(FbStatus status, FbError *error) {
    fb_error(error, status, "Vulkan cannot work in a process that was forked after using it");
    return fb_error_note(error, "help: start the process afresh, as multiprocessing's `spawn` does");
}

static FbVulkanLibrary library;

static void in_child(void) { library.is_inherited = true; }

const FbVulkanLibrary *fb_vulkan_library(FbError *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_watching;
    if (library.is_inherited) {
        fb_vulkan_refuse_fork(FB_USAGE, error);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    if (!is_watching) is_watching = pthread_atfork(NULL, NULL, in_child) == 0;
    // A software device's threads start here, and inherit the mode.
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool is_loaded = library.device_count > 0 || load(&library, error);
    fesetenv(&callers);
    pthread_mutex_unlock(&lock);
    return is_loaded ? &library : NULL;
}
