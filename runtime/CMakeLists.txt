# What a compiled program needs. It is also linked into users' executables and shared libraries, so it depends on
# nothing but the C library, libcrypto, libarchive and YAJL, which Debian also ships as static archives.
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(LibArchive REQUIRED)
find_path(YAJL_HEADERS yajl/yajl_parse.h REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)

# The shared libarchive loads libxml2 and ICU at every start, for formats other than zip. So the static one is used
# wherever it links with what Debian's needs.
include(CheckCSourceCompiles)
include(CMakePushCheckState)
set(archive_libraries -l:libarchive.a nettle bz2 lzma zstd z)
cmake_push_check_state()
set(CMAKE_REQUIRED_LIBRARIES ${archive_libraries})
check_c_source_compiles("#include <archive.h>
  int main(void) { return archive_read_support_format_zip_seekable(archive_read_new()); }" HAS_STATIC_LIBARCHIVE)
cmake_pop_check_state()
if(NOT HAS_STATIC_LIBARCHIVE)
  set(archive_libraries LibArchive::LibArchive)
endif()

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.c)
add_library(floatyboat_runtime STATIC ${runtime_sources})
set_target_properties(floatyboat_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(floatyboat_runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(floatyboat_runtime SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS} ${YAJL_HEADERS})
target_compile_options(floatyboat_runtime PRIVATE -fno-semantic-interposition)
target_link_libraries(floatyboat_runtime PUBLIC Threads::Threads OpenSSL::Crypto m)
target_link_libraries(floatyboat_runtime PRIVATE ${archive_libraries} ${YAJL_LIBRARY})
