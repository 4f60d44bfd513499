# The generator is a shared library with one visible function, so that its names cannot clash with the compiler's. It
# takes allocation and text from the executable.
file(GLOB generator_sources CONFIGURE_DEPENDS generate/*.c)
add_library(random_generator SHARED ${generator_sources})
set_target_properties(random_generator PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(random_generator PRIVATE m)

file(GLOB random_sources CONFIGURE_DEPENDS *.c)
add_executable(random_programs ${random_sources})
set_target_properties(random_programs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(random_programs PRIVATE random_generator driver)
if(FLOATYBOAT_SANITIZE)
  target_compile_definitions(random_programs PRIVATE FLOATYBOAT_SANITIZED)
endif()
