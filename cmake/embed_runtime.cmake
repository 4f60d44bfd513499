# Defines the library `embedded_runtime`, which runtime/embedded.h describes. With the runtime inside it, the command
# can build from wherever it is put, and its user needs only a C compiler. Included by runtime/CMakeLists.txt.

# Users' compilers link this, so it may not have the sanitizers, whose libraries would be missing there.
set(plain_runtime floatyboat_runtime)
if(FLOATYBOAT_SANITIZE)
  set(plain_runtime floatyboat_plain_runtime)
  add_runtime(${plain_runtime})
  target_compile_options(${plain_runtime} PRIVATE -fno-sanitize=all)
  set_target_properties(${plain_runtime} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

set(work ${CMAKE_CURRENT_BINARY_DIR})
set(static_libraries ${static_crypto} ${static_yajl})
set(needs "")
if(NOT static_crypto)
  string(APPEND needs " -lcrypto")
endif()
if(NOT static_yajl)
  string(APPEND needs " -lyajl")
endif()
if(HAS_STATIC_LIBARCHIVE AND static_bz2 AND static_lzma AND static_zstd AND static_z)
  # Debian's libbz2.a names the standard streams in a way that a shared library cannot. Nothing that we call uses them.
  add_custom_command(OUTPUT ${work}/libbz2.a
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=fb_no_stdin --redefine-sym stdout=fb_no_stdout
            --redefine-sym stderr=fb_no_stderr ${static_bz2} ${work}/libbz2.a
    DEPENDS ${static_bz2} VERBATIM)
  list(APPEND static_libraries ${static_archive} ${work}/libbz2.a ${static_lzma} ${static_zstd} ${static_z})
else()
  string(APPEND needs " -larchive")
endif()

# Only our own names stay global, so that the libraries' cannot meet a user's. Nettle is left out, and its licence with
# it: libarchive calls it only once it has a password, and is never given one. For --wrap, see
# runtime/input/archive_guard.c. Without --unique, static functions of one name would share a section, and one would
# bring the other, and its GPU driver, into every program.
add_custom_command(OUTPUT ${work}/runtime.a ${work}/with_readers.o
  COMMAND ${CMAKE_OBJCOPY} --strip-debug $<TARGET_FILE:${plain_runtime}> ${work}/runtime.a
  COMMAND ${CMAKE_LINKER} -r -d --unique -o ${work}/with_readers.o --whole-archive ${work}/runtime.a
          --no-whole-archive ${static_libraries} --wrap=__archive_errx
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard --keep-global-symbol=fb_* --weaken-symbol=nettle_*
          ${work}/with_readers.o
  DEPENDS ${plain_runtime} ${static_libraries} VERBATIM)

# Adds the file's bytes to `text`, and sets `entry` to its FbEmbedded.
macro(embed_file path name)
  string(MAKE_C_IDENTIFIER "fb_file_${name}" symbol)
  string(APPEND text "EMBED(${symbol}, \"${path}\")\n")
  set(entry "{\"${name}\", ${symbol}, ${symbol}_end}")
  list(APPEND embedded_files ${path})
endmacro()

set(text [[#include "runtime/embedded.h"
#define EMBED(name, path) \
    extern const char name[] __attribute__((visibility("hidden"))), name##_end[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n.popsection");
]])
set(embedded_files "")
set(rows "")
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.c *.h)
foreach(name IN LISTS names)
  embed_file(${PROJECT_SOURCE_DIR}/${name} ${name})
  string(APPEND rows "    ${entry},\n")
endforeach()
string(APPEND text "const FbEmbedded fb_embedded_sources[] = {\n${rows}    {0}};\n")
embed_file(${work}/runtime.a runtime.a)
string(APPEND text "const FbEmbedded fb_embedded_archive = ${entry};\n")
embed_file(${work}/with_readers.o with_readers.o)
string(APPEND text "const FbEmbedded fb_embedded_with_readers = ${entry};\n")
string(APPEND text "const char fb_embedded_needs[] = \"${needs}\";\n")

file(CONFIGURE OUTPUT ${work}/embedded.c CONTENT "${text}" @ONLY)
add_library(embedded_runtime STATIC ${work}/embedded.c ${work}/runtime.a)
set_source_files_properties(${work}/embedded.c PROPERTIES OBJECT_DEPENDS "${embedded_files}")
target_compile_options(embedded_runtime PRIVATE -fno-lto)
