file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tracescope_engine STATIC ${sources})
target_link_libraries(tracescope_engine PUBLIC tracescope_formats PRIVATE tracescope_proto Eigen3::Eigen)
# At -O2, GCC vectorises hardly any of the kernels' loops.
target_compile_options(tracescope_engine PRIVATE -ftree-vectorize -fno-math-errno)
