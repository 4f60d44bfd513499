# Benchmarks. They are built with the tests, so that they keep compiling, and run by hand.
add_executable(bench_math math.c math_peer.c timing.c)
target_link_libraries(bench_math PRIVATE driver)
set_source_files_properties(math_peer.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffast-math")

# bench/ranks builds its peer with mpicc. This gives clang-tidy the flags for it.
find_path(MPI_HEADERS mpi.h PATH_SUFFIXES openmpi mpi)
if(MPI_HEADERS)
  add_library(bench_allreduce OBJECT suite/ranks/allreduce.c)
  target_include_directories(bench_allreduce SYSTEM PRIVATE ${MPI_HEADERS})
endif()
