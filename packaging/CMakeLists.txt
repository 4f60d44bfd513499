# `cmake --install`, and the .deb and the tarball that `cpack` makes. The command carries its library and runtime inside
# it, and the CMake package finds it by a relative path, so an installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(work ${CMAKE_CURRENT_BINARY_DIR})

install(TARGETS floatyboat)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME floatyboat)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The examples import their own copy of lib/, and some systems drop the documentation.
install(DIRECTORY ../lib/ DESTINATION ${CMAKE_INSTALL_DATADIR}/floatyboat)
install(DIRECTORY ../docs ../examples ../lib DESTINATION ${CMAKE_INSTALL_DOCDIR}
  PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

# Written only now, so that building never has to run the command.
install(CODE "execute_process(COMMAND [[${here}/manual]] [[$<TARGET_FILE:floatyboat>]] COMMAND gzip -9n
  OUTPUT_FILE [[${work}/floatyboat.1.gz]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${work}/floatyboat.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The libraries that are linked into the command ask that their notices go with it.
foreach(package llvm-19-dev libssl-dev libarchive-dev libyajl-dev libbz2-dev liblzma-dev libzstd-dev zlib1g-dev
                glslang-dev spirv-tools)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    string(REGEX REPLACE "-dev$" "" library ${package})
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${library}.txt)
  endif()
endforeach()
install(FILES copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Floatyboat)
configure_package_config_file(FloatyboatConfig.cmake.in FloatyboatConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_BINDIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(FloatyboatConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${work}/FloatyboatConfig.cmake ${work}/FloatyboatConfigVersion.cmake FloatyboatAddProgram.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "Floatyboat maintainers <floatyboat@example.org>" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "array language with reproducible floating-point results")
set(CPACK_PACKAGE_DESCRIPTION "A program says which of its results must keep their bits when a job is scaled.
The compiler checks that along every dependency, and emits vectorised, threaded
code that keeps it. It runs programs, and turns them into executables, shared
libraries or C source.")
set(CPACK_PACKAGE_FILE_NAME floatyboat-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${here}/debian.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev | libc-dev, libvulkan1, mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, graphviz, openmpi-bin")
include(CPack)
