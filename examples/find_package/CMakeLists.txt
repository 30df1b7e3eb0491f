# Against an installation: its library, and one that is generated from a spec.
#
#     cmake -S examples/find_package -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(Example LANGUAGES C)

find_package(Tilewright 1.0 REQUIRED)

add_executable(int8_layers ../int8_layers.c)
target_link_libraries(int8_layers PRIVATE Tilewright::tilewright)

tilewright_add_library(kernels SPEC ../kernels.lua OPTIONS --spec-only)
add_executable(ordered ../ordered.c)
target_link_libraries(ordered PRIVATE kernels)
