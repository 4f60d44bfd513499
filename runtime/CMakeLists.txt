# What a compiled program needs. It is also linked into users' executables and shared libraries, so it depends on
# nothing but the C library and a few small ones that Debian also ships as static archives.
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_path(MINIZIP_HEADERS minizip/unzip.h REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_path(YAJL_HEADERS yajl/yajl_parse.h REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.c)
add_library(floatyboat_runtime STATIC ${runtime_sources})
set_target_properties(floatyboat_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(floatyboat_runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(floatyboat_runtime SYSTEM PRIVATE ${MINIZIP_HEADERS} ${YAJL_HEADERS})
target_compile_options(floatyboat_runtime PRIVATE -fno-semantic-interposition)
target_link_libraries(floatyboat_runtime PUBLIC Threads::Threads OpenSSL::Crypto m)
target_link_libraries(floatyboat_runtime PRIVATE ${MINIZIP_LIBRARY} ZLIB::ZLIB ${YAJL_LIBRARY})
