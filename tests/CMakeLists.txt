# One Criterion executable holds every unit test.
find_path(CRITERION_HEADERS criterion/criterion.h REQUIRED)
find_library(CRITERION_LIBRARY criterion REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
if(unit_sources)
  add_executable(unit_tests ${unit_sources})
  target_include_directories(unit_tests SYSTEM PRIVATE ${CRITERION_HEADERS})
  target_link_libraries(unit_tests PRIVATE driver ${CRITERION_LIBRARY})
  add_test(NAME unit_tests COMMAND unit_tests)
endif()
