# What a compiled program needs. It is also linked into users' executables and shared libraries, so it depends on
# nothing but the C library, libcrypto, libarchive and YAJL, which Debian also ships as static archives.
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(LibArchive REQUIRED)
find_path(YAJL_HEADERS yajl/yajl_parse.h REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)
find_path(VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED) # a GPU's library is loaded when it is needed

find_library(static_yajl libyajl_s.a)
foreach(name crypto archive bz2 lzma zstd z)
  find_library(static_${name} lib${name}.a)
endforeach()
foreach(name crypto yajl)
  if(NOT static_${name})
    set(static_${name} "")
  endif()
endforeach()

# We use 40 kB of libcrypto, and loading all of it would slow every start.
set(crypto_library OpenSSL::Crypto)
if(static_crypto)
  set(crypto_library ${static_crypto})
endif()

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

function(add_runtime name)
  add_library(${name} STATIC ${runtime_sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR} ${LibArchive_INCLUDE_DIRS} ${YAJL_HEADERS}
    ${VULKAN_HEADERS})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-lto -ffunction-sections -fdata-sections)
  target_link_libraries(${name} PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
  target_link_libraries(${name} PRIVATE ${crypto_library} ${archive_libraries} ${YAJL_LIBRARY})
endfunction()

add_runtime(floatyboat_runtime)
include(${PROJECT_SOURCE_DIR}/cmake/embed_runtime.cmake)
