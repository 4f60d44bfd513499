# A C program with a Floatyboat kernel in it. With Floatyboat installed:
#
#     cmake -S . -B build && cmake --build build && build/spread
cmake_minimum_required(VERSION 3.20)
project(spread LANGUAGES C)

find_package(Floatyboat 0.1 REQUIRED)

add_executable(spread main.c)
floatyboat_add_program(spread moments.fb REQUIRE replay)
