pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tracescope_engine STATIC ${sources})
compile_folders_together(tracescope_engine)
target_link_libraries(tracescope_engine PUBLIC tracescope_formats PRIVATE tracescope_proto $<BUILD_INTERFACE:Eigen3::Eigen> PkgConfig::RE2)
# At -O2, GCC vectorises hardly any of the kernels' loops.
target_compile_options(tracescope_engine PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math)
# Integer kernels must wrap around, as TensorFlow's do.
target_compile_options(tracescope_engine PRIVATE -fwrapv)
target_include_directories(tracescope_engine INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
add_library(tracescope::engine ALIAS tracescope_engine)

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(install.cmake)
endif()
