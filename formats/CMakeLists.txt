pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
find_package(Snappy REQUIRED)
find_package(nlohmann_json REQUIRED)
# Only headers. Its CMake package is no help, since the target's name differs between versions.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

file(GLOB schemas CONFIGURE_DEPENDS proto/*.proto)
set(schema_sources)
foreach(schema IN LISTS schemas)
  get_filename_component(name "${schema}" NAME_WE)
  list(APPEND schema_sources "${generated}/formats/proto/${name}.pb.cc" "${generated}/formats/proto/${name}.pb.h")
endforeach()
add_custom_command(
  OUTPUT ${schema_sources}
  COMMAND protobuf::protoc "--cpp_out=${generated}" "--proto_path=${PROJECT_SOURCE_DIR}" ${schemas}
  DEPENDS ${schemas}
  COMMENT "Generating the protobuf messages")
add_library(tracescope_proto STATIC ${schema_sources})
target_include_directories(tracescope_proto SYSTEM PUBLIC "$<BUILD_INTERFACE:${generated}>")
target_compile_options(tracescope_proto PRIVATE -w)
optimise_lightly(tracescope_proto)
target_link_libraries(tracescope_proto PUBLIC protobuf::libprotobuf)

set(table "${PROJECT_SOURCE_DIR}/assets/op_signatures.tsv")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" OP_SIGNATURE_TABLE)
configure_file(graph/op_signature_table.cpp.in "${generated}/op_signature_table.cpp" @ONLY)
set_source_files_properties("${generated}/op_signature_table.cpp" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tracescope_formats STATIC ${sources} "${generated}/op_signature_table.cpp")
compile_folders_together(tracescope_formats)
target_link_libraries(tracescope_formats PUBLIC tracescope_options fmt::fmt PRIVATE tracescope_proto $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::ZIP Snappy::snappy)
target_include_directories(tracescope_formats SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
