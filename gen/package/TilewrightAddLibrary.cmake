# tilewright_add_library(<target> [NAMESPACE <name>] [SPEC <file>...] [MODEL [<name>=]<file>...] [TUNING <file>]
#                        [OPTIONS <option>...])
#
# A static library of a bundle, which is generated when it is built, and again when one of its files changes.
# OPTIONS are those of `tilewright --help`.
cmake_policy(VERSION 3.18)

function(tilewright_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "NAMESPACE;TUNING" "SPEC;MODEL;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tilewright_add_library: '${given_UNPARSED_ARGUMENTS}' is not NAMESPACE, SPEC, MODEL, TUNING or OPTIONS")
  endif()
  if(given_OPTIONS MATCHES "(^|;)(--namespace|--spec|--model|--tuning|--output)(=|;|$)")
    message(FATAL_ERROR "tilewright_add_library: ${CMAKE_MATCH_2} cannot be in OPTIONS; use NAMESPACE, SPEC, MODEL or TUNING")
  endif()
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "tilewright_add_library: the kernels are C; add C to the languages of project()")
  endif()

  get_property(root GLOBAL PROPERTY TILEWRIGHT_ROOT)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.tilewright")
  set(options ${given_OPTIONS} "--output=${folder}")
  set(name tilewright)
  if(DEFINED given_NAMESPACE)
    string(REGEX REPLACE "_+$" "" name "${given_NAMESPACE}")
    list(APPEND options "--namespace=${name}")
  endif()
  file(GLOB_RECURSE inputs "${root}/gen/*.lua" "${root}/templates/*" "${root}/runtime/*")
  foreach(kind IN ITEMS SPEC MODEL TUNING)
    string(TOLOWER "--${kind}" option)
    foreach(file IN LISTS given_${kind})
      set(label "")
      if(kind STREQUAL "MODEL" AND file MATCHES "^([A-Za-z0-9_]+=)(.*)$")
        set(label "${CMAKE_MATCH_1}")
        set(file "${CMAKE_MATCH_2}")
      endif()
      get_filename_component(file "${file}" ABSOLUTE)
      list(APPEND options "${option}=${label}${file}")
      list(APPEND inputs "${file}")
    endforeach()
  endforeach()

  add_custom_command(OUTPUT "${folder}/${name}.c" "${folder}/${name}.h"
    COMMAND "${root}/gen/tilewright" ${options}
    DEPENDS ${inputs}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating the kernels of ${target}"
    VERBATIM)
  add_library(${target} STATIC "${folder}/${name}.c" "${folder}/${name}.h")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${target} PROPERTIES C_STANDARD 11)
  if(UNIX)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  # Unoptimised kernels are tens of times slower, and a project with no build type, or Debug, would get them.
  set(is_unoptimised "$<OR:$<CONFIG:>,$<CONFIG:Debug>>")
  if(MSVC) # clang-cl too
    target_compile_options(${target} PRIVATE /Gy /Gw /fp:precise "$<$<AND:$<C_COMPILER_ID:Clang>,${is_unoptimised}>:/O2>")
  else()
    target_compile_options(${target} PRIVATE
      "$<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-ffunction-sections;-fdata-sections;-fno-fast-math;$<${is_unoptimised}:-O2>>")
  endif()
  if("--opencl" IN_LIST options)
    find_package(OpenCL REQUIRED)
    find_package(Threads REQUIRED)
    target_link_libraries(${target} PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
  endif()
  if("--openmp" IN_LIST options)
    find_package(OpenMP REQUIRED COMPONENTS C)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C)
  endif()
endfunction()
