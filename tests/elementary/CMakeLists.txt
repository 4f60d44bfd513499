find_path(MPFR_HEADERS mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

file(GLOB elementary_sources CONFIGURE_DEPENDS *.c)
add_executable(elementary_functions ${elementary_sources})
set_target_properties(elementary_functions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(elementary_functions SYSTEM PRIVATE ${MPFR_HEADERS})
target_link_libraries(elementary_functions PRIVATE driver ${MPFR_LIBRARY})
