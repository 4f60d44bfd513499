# floatyboat_add_program(TARGET FILE [NAME name] [REQUIRE replay|exact] [SERIAL] [DEPENDS file...]
#                        [COMPILE_OPTIONS option...])
#
# Compiles FILE to C, and that into TARGET, whose sources can then include "NAME.h". See docs/install.md.
cmake_policy(VERSION 3.20...3.25)

function(floatyboat_add_program target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SERIAL" "NAME;REQUIRE" "DEPENDS;COMPILE_OPTIONS")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "floatyboat_add_program: there is no target `${target}`")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "floatyboat_add_program takes one file, and has no option `${arg_UNPARSED_ARGUMENTS}`")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "floatyboat_add_program: ${arg_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT "C" IN_LIST languages)
    message(FATAL_ERROR "floatyboat_add_program needs a C compiler: add C to the LANGUAGES of project()")
  endif()

  get_filename_component(file "${file}" ABSOLUTE)
  if(NOT DEFINED arg_NAME)
    get_filename_component(arg_NAME "${file}" NAME_WE)
  endif()
  string(MAKE_C_IDENTIFIER "${arg_NAME}" name)
  set(step "${target}_floatyboat_${name}")
  if(TARGET "${step}")
    message(FATAL_ERROR "floatyboat_add_program: `${target}` already has a program `${name}`; give this one a NAME")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.floatyboat")
  set(source "${folder}/${name}.c")
  set(demand "")
  if(DEFINED arg_REQUIRE)
    set(demand --require "${arg_REQUIRE}")
  endif()

  add_custom_command(OUTPUT "${source}" "${folder}/${name}.h"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Floatyboat::floatyboat emit c "${file}" -o "${source}" --depfile "${folder}/${name}.d" ${demand}
    DEPENDS "${file}" ${arg_DEPENDS} Floatyboat::floatyboat
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling Floatyboat program ${name}" VERBATIM)
  # A custom command is known only in its own directory, and the target may be from another.
  add_custom_target("${step}" DEPENDS "${source}")
  add_dependencies("${target}" "${step}")

  # A source's options follow its target's, so these hold whatever the target has, and reach none of its other files.
  set(options -O2 -fno-fast-math -ffp-contract=off -Wno-psabi)
  set(libraries m)
  if(NOT arg_SERIAL)
    find_package(OpenMP QUIET COMPONENTS C)
    if(OpenMP_C_FOUND)
      separate_arguments(flags UNIX_COMMAND "${OpenMP_C_FLAGS}")
      list(APPEND options ${flags})
      list(APPEND libraries ${OpenMP_C_LIBRARIES})
    else()
      message(STATUS "Floatyboat: OpenMP was not found, so ${name} will run on one thread")
    endif()
  endif()
  list(APPEND options ${arg_COMPILE_OPTIONS})
  target_sources("${target}" PRIVATE "${source}")
  set_source_files_properties("${source}" TARGET_DIRECTORY "${target}" PROPERTIES
    GENERATED ON COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_features("${target}" PRIVATE c_std_11)
  target_include_directories("${target}" PUBLIC "$<BUILD_INTERFACE:${folder}>")

  # Not target_link_libraries(), whose two signatures cannot be mixed on one target.
  set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES ${libraries})
  get_target_property(type "${target}" TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set_property(TARGET "${target}" APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  endif()
endfunction()
