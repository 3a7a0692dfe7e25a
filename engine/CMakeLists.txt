find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tracescope_engine STATIC ${sources})
target_link_libraries(tracescope_engine PUBLIC tracescope_formats PRIVATE tracescope_proto Eigen3::Eigen)
