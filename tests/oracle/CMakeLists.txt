# The compiler's side of prove.py.
add_executable(class_probe probe.c)
set_target_properties(class_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(class_probe PRIVATE driver)
