# What FetchContent adds with `SOURCE_SUBDIR gen/package`: tilewright_add_library, and Tilewright::tilewright.
cmake_minimum_required(VERSION 3.18)
project(Tilewright LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
set_property(GLOBAL PROPERTY TILEWRIGHT_ROOT "${root}")
include(TilewrightAddLibrary.cmake)

# Making a cache entry would drop a variable that the parent has set.
if(NOT DEFINED TILEWRIGHT_OPTIONS)
  set(TILEWRIGHT_OPTIONS "" CACHE STRING "For Tilewright::tilewright: a list of the options of `tilewright --help`")
endif()
tilewright_add_library(tilewright OPTIONS ${TILEWRIGHT_OPTIONS})
set_target_properties(tilewright PROPERTIES EXCLUDE_FROM_ALL ON)
add_library(Tilewright::tilewright ALIAS tilewright)
