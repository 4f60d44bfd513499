# Defines the target `glslang`, which compiles shaders. The static libraries are preferred, as for LLVM. Newer releases
# have merged some of them, and SPIRV-Tools is needed only because Debian's glslang refers to it.
find_path(GLSLANG_HEADERS glslang/Include/glslang_c_interface.h)
set(glslang_libraries "")
foreach(name glslang-default-resource-limits glslang SPIRV MachineIndependent GenericCodeGen OGLCompiler OSDependent
             SPIRV-Tools-opt SPIRV-Tools)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name})
  if(LIBRARY_${name})
    list(APPEND glslang_libraries ${LIBRARY_${name}})
  endif()
endforeach()
if(NOT GLSLANG_HEADERS OR NOT LIBRARY_glslang)
  message(FATAL_ERROR "glslang's headers or libraries are missing; on Debian, install glslang-dev and spirv-tools")
endif()

add_library(glslang INTERFACE)
target_include_directories(glslang SYSTEM INTERFACE ${GLSLANG_HEADERS})
target_link_libraries(glslang INTERFACE ${glslang_libraries} stdc++)
