find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp formats/*.cpp engine/*.cpp viz/*.cpp workspace/*.cpp)
add_executable(tracescope_tests ${sources})
target_link_libraries(tracescope_tests PRIVATE tracescope_workspace doctest::doctest)
target_compile_definitions(tracescope_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# The code under test is optimised; the tests themselves compile much sooner without.
target_compile_options(tracescope_tests PRIVATE -O0)
add_dependencies(tracescope_tests tracescope)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/data" "${PROJECT_BINARY_DIR}/test-data" SYMBOLIC)

find_package(glfw3 REQUIRED)
find_package(OpenGL REQUIRED)
add_executable(tracescope_bench bench/main.cpp)
target_link_libraries(tracescope_bench PRIVATE tracescope_workspace glfw OpenGL::GL)
