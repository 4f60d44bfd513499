# The test programs. scripts/test runs them, along with the suites that drive the command itself.
find_path(CRITERION_HEADERS criterion/criterion.h REQUIRED)
find_library(CRITERION_LIBRARY criterion REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests SYSTEM PRIVATE ${CRITERION_HEADERS})
# Nothing refers to the sections that list Criterion's tests. This flag has to follow LLVM's --gc-sections.
target_link_libraries(unit_tests PRIVATE driver ${CRITERION_LIBRARY} -Wl,--no-gc-sections)

# Named like the real one, since a driver's version is read from that name.
add_library(mock_cuda SHARED mock_cuda/cuda.c)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 VERSION 555.42.06 LIBRARY_OUTPUT_DIRECTORY mock_cuda)
add_dependencies(unit_tests mock_cuda)
set_source_files_properties(unit/driver_cuda.c PROPERTIES
  COMPILE_DEFINITIONS MOCK_CUDA_PATH="${CMAKE_CURRENT_BINARY_DIR}/mock_cuda/libcuda.so.1")

# Apart from the unit tests, so that ThreadSanitizer sees the runtime and nothing else.
add_executable(pool_stress pool_stress.c)
target_link_libraries(pool_stress PRIVATE floatyboat_runtime)

add_subdirectory(random)
add_subdirectory(oracle)
add_subdirectory(elementary)
