# Benchmarks. They are built with the tests, so that they keep compiling, and run by hand.
add_executable(bench_math math.c math_peer.c timing.c)
target_link_libraries(bench_math PRIVATE driver)
set_source_files_properties(math_peer.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
