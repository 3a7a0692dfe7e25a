cmake_minimum_required(VERSION 3.22)
project(tracescope VERSION 0.1.0 LANGUAGES CXX)

option(TRACESCOPE_TESTS "Build the tests and benchmarks" OFF)
option(TRACESCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(TRACESCOPE_UNITY "Compile the files of a folder together" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# With conda's default, the libraries' folders would outrank the user's LD_LIBRARY_PATH.
add_link_options(LINKER:--enable-new-dtags)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The libraries are also linked into the Python extension.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, two checkouts share their cached objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Only its own configuration knows that a newer protobuf needs Abseil, and Debian 12's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(tracescope_options INTERFACE)
target_include_directories(tracescope_options INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_compile_features(tracescope_options INTERFACE cxx_std_20)
target_link_libraries(tracescope_options INTERFACE Threads::Threads)
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<BOOL:${TRACESCOPE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports an impossible overlap in plain std::string concatenation (its bug 105329).
  add_compile_options(-Wno-restrict)
endif()

# Most of a file's compile time goes to the standard headers and their templates. So the files of one folder are
# compiled together, a few at a time, and the names that are private to a file must be unique in its folder.
function(compile_folders_together target)
  set(files_per_batch 12)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE)
    get_filename_component(folder "${path}" DIRECTORY)
    get_filename_component(room "${folder}" NAME)
    if(NOT DEFINED count_${room})
      set(count_${room} 0)
    endif()
    math(EXPR batch "${count_${room}} / ${files_per_batch}")
    math(EXPR count_${room} "${count_${room}} + 1")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${room}_${batch}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRACESCOPE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# For code that only hands work to the engine, viz or a library. It then compiles in two thirds of the time.
function(optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

add_subdirectory(formats)
add_subdirectory(engine)
# Another project wants only the library, and so needs none of the window's dependencies.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(viz)
  add_subdirectory(app)
endif()
if(TRACESCOPE_TESTS)
  add_subdirectory(tests)
endif()
