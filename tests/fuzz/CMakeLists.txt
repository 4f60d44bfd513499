# A libFuzzer program, fuzz_NAME, for each NAME.c. The script `run` beside this file builds and runs them.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang" OR NOT FLOATYBOAT_SANITIZE)
  message(FATAL_ERROR "FLOATYBOAT_FUZZ needs Clang and FLOATYBOAT_SANITIZE; tests/fuzz/run sets both")
endif()

# Instrumented code is slow to compile, so this build stops after the checker, and cannot make the command.
get_target_property(ir_sources ir SOURCES)
list(FILTER ir_sources EXCLUDE REGEX "/ir/(lower/|passes/|ref/|kernel_)[^/]*$")
set_target_properties(ir PROPERTIES SOURCES "${ir_sources}")

set(record_sources escape.c parse.c record.c)
list(TRANSFORM record_sources PREPEND ${PROJECT_SOURCE_DIR}/driver/golden/)
add_library(record_reader STATIC ${record_sources})
target_link_libraries(record_reader PUBLIC support floatyboat_runtime)

foreach(layer floatyboat_runtime support frontend ir typecheck record_reader)
  target_compile_options(${layer} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_library(forget OBJECT harness/forget.c)
foreach(function allocate allocate_bytes duplicate intern LLVMFuzzerTestOneInput)
  target_link_options(forget INTERFACE LINKER:--wrap=${function})
endforeach()

add_custom_target(fuzzers)
file(GLOB entries CONFIGURE_DEPENDS *.c)
foreach(entry ${entries})
  get_filename_component(name ${entry} NAME_WE)
  add_executable(fuzz_${name} ${entry})
  target_include_directories(fuzz_${name} PRIVATE ${GENERATED})
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE forget record_reader typecheck)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
