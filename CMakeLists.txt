# One static library for each folder, linked only to those before it, and the `floatyboat` command on top.
cmake_minimum_required(VERSION 3.20)

set(CMAKE_C_FLAGS_RELEASE "-O2 -g1" CACHE STRING "Flags of a release build, which keeps its internal checks")
project(floatyboat VERSION 0.1.0 LANGUAGES C)

option(FLOATYBOAT_WERROR "Treat warnings as errors" OFF)
option(FLOATYBOAT_TESTS "Build the tests, which need Criterion" OFF)
option(FLOATYBOAT_FUZZ "Build the libFuzzer entries; see tests/fuzz/run" OFF)
set(FLOATYBOAT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED}/frontend)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE FLOATYBOAT_VERSION="${PROJECT_VERSION}")

# The reference interpreter and constant folding must round each operation by itself, as the language does.
add_compile_options(-ffp-contract=off)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(FLOATYBOAT_WERROR)
  add_compile_options(-Werror)
endif()
if(FLOATYBOAT_SANITIZE)
  add_compile_options(-fsanitize=${FLOATYBOAT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FLOATYBOAT_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(cmake/llvm.cmake)
include(cmake/glslang.cmake)

# add_layer(FOLDER LIBRARY...) makes a library of the C files in FOLDER and its subfolders, other than a main.c.
function(add_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

# embed_text(TARGET NAME FILE...) gives the target a string NAME with the files' text.
function(embed_text target name)
  add_custom_command(OUTPUT ${GENERATED}/${name}.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${ARGN}" -DNAME=${name} -DOUTPUT=${GENERATED}/${name}.c
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_text.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed_text.cmake VERBATIM)
  target_sources(${target} PRIVATE ${GENERATED}/${name}.c)
endfunction()

add_subdirectory(runtime)

add_layer(support floatyboat_runtime)
if(FLOATYBOAT_SANITIZE)
  target_compile_definitions(support PRIVATE FLOATYBOAT_NO_COLLECTOR)
  if(FLOATYBOAT_SANITIZE MATCHES "address|leak")
    target_compile_definitions(support PRIVATE FLOATYBOAT_LEAK_CHECK)
  endif()
else()
  find_path(GC_HEADERS gc/gc.h REQUIRED)
  find_library(GC_LIBRARY gc REQUIRED)
  target_include_directories(support SYSTEM PRIVATE ${GC_HEADERS})
  target_link_libraries(support PRIVATE ${GC_LIBRARY})
endif()

file(GLOB prelude_files CONFIGURE_DEPENDS prelude/*.fb)
add_library(prelude STATIC)
embed_text(prelude prelude_text ${prelude_files})

find_program(RE2C re2c REQUIRED)
find_program(LEMON lemon REQUIRED)
add_custom_command(OUTPUT ${GENERATED}/frontend/lexer.c
  COMMAND ${RE2C} -W -Werror --no-generation-date -o ${GENERATED}/frontend/lexer.c
          ${PROJECT_SOURCE_DIR}/frontend/lexer.re
  DEPENDS frontend/lexer.re VERBATIM)
# lemon fails on a conflict; run it without -q to see the states.
add_custom_command(OUTPUT ${GENERATED}/frontend/parser.c BYPRODUCTS ${GENERATED}/frontend/parser.h
  COMMAND ${LEMON} -q -d${GENERATED}/frontend ${PROJECT_SOURCE_DIR}/frontend/parser.y
  DEPENDS frontend/parser.y VERBATIM)
set_source_files_properties(${GENERATED}/frontend/parser.c PROPERTIES
  COMPILE_DEFINITIONS NDEBUG # drops lemon's tracing and its globals
  COMPILE_OPTIONS "-Wno-unused-parameter;-Wno-unused-variable;-Wno-missing-prototypes")
add_layer(frontend support)
target_sources(frontend PRIVATE ${GENERATED}/frontend/lexer.c ${GENERATED}/frontend/parser.c)
target_include_directories(frontend PRIVATE ${GENERATED})

add_layer(ir support)
add_layer(typecheck ir frontend prelude)
add_layer(codegen ir llvm glslang ${CMAKE_DL_LIBS})
embed_text(codegen call_types_text ${PROJECT_SOURCE_DIR}/runtime/call_types.h)
set(carried ${PROJECT_SOURCE_DIR}/codegen/c/carried)
embed_text(codegen c_services_text ${carried}/guards.h ${PROJECT_SOURCE_DIR}/runtime/cut.h ${carried}/services.h)
embed_text(codegen c_description_text ${carried}/description.h ${carried}/messages.h)
embed_text(codegen c_labels_text ${carried}/labels.h)
embed_text(codegen c_call_text ${carried}/call.h)
embed_text(codegen c_backend_text ${PROJECT_SOURCE_DIR}/codegen/c/backend_call.h ${carried}/backend.h)
embed_text(codegen c_wasm_text ${carried}/wasm.h)
embed_text(codegen wasm_loader_text ${carried}/loader.js)
file(GLOB glsl_files CONFIGURE_DEPENDS codegen/glsl/carried/*.glsl)
embed_text(codegen glsl_library_text ${glsl_files})
add_layer(driver codegen typecheck embedded_runtime)

add_executable(floatyboat driver/main.c)
target_link_libraries(floatyboat PRIVATE driver)
add_subdirectory(packaging)

if(FLOATYBOAT_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
else()
  # paper/reproduce asks for the oracle's probe, which needs none of the tests' libraries.
  add_subdirectory(tests/oracle EXCLUDE_FROM_ALL)
endif()
if(FLOATYBOAT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
