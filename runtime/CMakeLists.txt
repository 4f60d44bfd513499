# What a compiled program needs. It is also linked into users' executables and shared libraries, so it depends on
# nothing but the C library and libcrypto.
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.c)
add_library(floatyboat_runtime STATIC ${runtime_sources})
set_target_properties(floatyboat_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(floatyboat_runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_options(floatyboat_runtime PRIVATE -fno-semantic-interposition)
target_link_libraries(floatyboat_runtime PUBLIC Threads::Threads OpenSSL::Crypto m)
