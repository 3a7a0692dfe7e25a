pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
find_package(Snappy REQUIRED)
find_package(Threads REQUIRED)
find_package(leveldb REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
# Only headers. Its CMake package is no help, since the target's name differs between versions.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

file(GLOB_RECURSE schemas CONFIGURE_DEPENDS proto/*.proto)
set(schema_sources)
foreach(schema IN LISTS schemas)
  file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}" "${schema}")
  string(REGEX REPLACE "proto$" "pb" stem "${generated}/${name}")
  list(APPEND schema_sources "${stem}.cc" "${stem}.h")
endforeach()
add_custom_command(
  OUTPUT ${schema_sources}
  COMMAND protobuf::protoc "--cpp_out=${generated}" "--proto_path=${PROJECT_SOURCE_DIR}" ${schemas}
  DEPENDS ${schemas}
  COMMENT "Generating the protobuf messages")
# Messages that are read in place need only the field numbers in their headers.
list(FILTER schema_sources EXCLUDE REGEX "/in_place/[^/]*\\.cc$")
add_library(tracescope_proto STATIC ${schema_sources})
target_include_directories(tracescope_proto SYSTEM PUBLIC "$<BUILD_INTERFACE:${generated}>")
target_compile_options(tracescope_proto PRIVATE -w)
optimise_lightly(tracescope_proto)
target_link_libraries(tracescope_proto PUBLIC protobuf::libprotobuf)

set(tables "${PROJECT_SOURCE_DIR}/assets/op_signatures.tsv" "${PROJECT_SOURCE_DIR}/assets/tflite_schema.tsv")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
file(READ "${PROJECT_SOURCE_DIR}/assets/op_signatures.tsv" OP_SIGNATURE_TABLE)
file(READ "${PROJECT_SOURCE_DIR}/assets/tflite_schema.tsv" TFLITE_SCHEMA_TABLE)
set(table_sources "${generated}/op_signature_table.cpp" "${generated}/tflite_schema_table.cpp")
configure_file(graph/op_signature_table.cpp.in "${generated}/op_signature_table.cpp" @ONLY)
configure_file(tflite/tflite_schema_table.cpp.in "${generated}/tflite_schema_table.cpp" @ONLY)
set_source_files_properties(${table_sources} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /archive/worker/[^/]*$)
add_library(tracescope_formats STATIC ${sources} ${table_sources})
compile_folders_together(tracescope_formats)
target_link_libraries(tracescope_formats PUBLIC tracescope_options fmt::fmt PRIVATE tracescope_proto $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::ZIP Snappy::snappy leveldb::leveldb ${CMAKE_DL_LIBS})
target_include_directories(tracescope_formats SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}" "${FLATBUFFERS_INCLUDE_DIR}")

# Another project wants only the library, whose API opens no files of other formats.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
find_package(ZLIB REQUIRED)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
find_library(HDF5_HIGH_LEVEL hdf5_hl HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
add_executable(tracescope-unpack archive/worker/main.cpp archive/worker/archives.cpp archive/worker/hdf5.cpp)
compile_folders_together(tracescope-unpack)
optimise_lightly(tracescope-unpack)
target_link_libraries(tracescope-unpack PRIVATE tracescope_formats nlohmann_json::nlohmann_json PkgConfig::ARCHIVE ZLIB::ZLIB "${HDF5_HIGH_LEVEL}" PkgConfig::HDF5)
