// The element types and classes that the compiler and compiled programs share.
#ifndef FB_RUNTIME_TYPES_H
#define FB_RUNTIME_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FB_MAX_RANK = 8 };

// No axis of an input is longer, which lets the compiler reason about lengths without overflow.
#define FB_MAX_INPUT_LENGTH (INT64_C(1) << 48)

// A bool is stored as one byte, 0 or 1.
typedef enum { FB_BOOL, FB_I8, FB_I16, FB_I32, FB_I64, FB_U8, FB_U16, FB_U32, FB_U64, FB_F32, FB_F64 } FbType;
enum { FB_TYPE_COUNT = FB_F64 + 1 };

// Ordered by strength. FB_CLASS_NONE means that no class was written.
typedef enum { FB_CLASS_NONE, FB_CLASS_APPROX, FB_CLASS_REPLAY, FB_CLASS_EXACT } FbClass;

// The process's exit status.
typedef enum { FB_OK, FB_PROMISE_FAILED, FB_MALFORMED, FB_USAGE, FB_RUN_FAILED } FbStatus;

static inline bool fb_is_float(FbType type) { return type == FB_F32 || type == FB_F64; }
static inline bool fb_is_signed(FbType type) { return type >= FB_I8 && type <= FB_I64; }
static inline bool fb_is_unsigned(FbType type) { return type >= FB_U8 && type <= FB_U64; }
static inline bool fb_is_integer(FbType type) { return type >= FB_I8 && type <= FB_U64; }

static inline int fb_type_size(FbType type) {
    static const int sizes[FB_TYPE_COUNT] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    return sizes[type];
}

static inline const char *fb_type_name(FbType type) {
    static const char *const names[FB_TYPE_COUNT] = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                                     "u16",  "u32", "u64", "f32", "f64"};
    return names[type];
}

static inline const char *fb_class_name(FbClass class) {
    static const char *const names[] = {"none", "approx", "replay", "exact"};
    return names[class];
}

#endif
