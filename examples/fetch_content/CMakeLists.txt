# With Tilewright as a dependency. The build generates the kernels again whenever kernels.lua or the model changes.
#
#     cmake -S examples/fetch_content -B build -DTILEWRIGHT_URL=GIT_URL && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(Example LANGUAGES C)

set(TILEWRIGHT_URL "" CACHE STRING "Tilewright's git repository")
set(TILEWRIGHT_TAG main CACHE STRING "A commit of it; pin one")
include(FetchContent)
FetchContent_Declare(Tilewright GIT_REPOSITORY "${TILEWRIGHT_URL}" GIT_TAG "${TILEWRIGHT_TAG}" SOURCE_SUBDIR gen/package)
FetchContent_MakeAvailable(Tilewright)

tilewright_add_library(kernels SPEC ../kernels.lua OPTIONS --spec-only)
add_executable(ordered ../ordered.c)
target_link_libraries(ordered PRIVATE kernels)

tilewright_add_library(network MODEL ../stripes.tflite)
add_executable(stripes ../stripes.c)
target_link_libraries(stripes PRIVATE network)
