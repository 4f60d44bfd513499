# Defines the target `llvm`: LLVM 19's C API. Linking its components statically saves the command most of its start-up
# time, so the shared library is used only where the static ones are missing.
find_program(LLVM_CONFIG NAMES llvm-config-19 REQUIRED)

# Sets `result` to the list that llvm-config prints, which is empty if it fails.
function(ask_llvm_config result)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE answer RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(answer "")
  endif()
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(llvm_components orcjit passes x86codegen aarch64codegen nvptxcodegen webassemblycodegen)
ask_llvm_config(llvm_headers --includedir)
ask_llvm_config(llvm_libraries --link-static --libfiles ${llvm_components})
if(llvm_libraries)
  ask_llvm_config(llvm_system_libraries --link-static --system-libs ${llvm_components})
  # llvm-config lists these for the static analyser and the Windows linker, and none of our components uses them.
  list(FILTER llvm_system_libraries EXCLUDE REGEX "z3|xml2")
  list(APPEND llvm_libraries ${llvm_system_libraries} stdc++)
else()
  ask_llvm_config(llvm_libraries --link-shared --libfiles)
endif()
if(NOT llvm_libraries OR NOT EXISTS "${llvm_headers}/llvm-c/Core.h")
  message(FATAL_ERROR "LLVM 19's headers or libraries are missing; on Debian, install llvm-19-dev")
endif()

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${llvm_headers})
target_link_libraries(llvm INTERFACE ${llvm_libraries})
target_link_options(llvm INTERFACE LINKER:--gc-sections LINKER:--as-needed)
