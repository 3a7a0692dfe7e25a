# The first python3 on PATH often lacks numpy, so take the first one that has it.
if(NOT Python_EXECUTABLE)
  string(REPLACE ":" ";" folders "$ENV{PATH}")
  foreach(folder IN ITEMS /usr/bin LISTS folders)
    execute_process(COMMAND "${folder}/python3" -c "import numpy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(Python_EXECUTABLE "${folder}/python3" CACHE FILEPATH "The Python that runs traced scripts")
      break()
    endif()
  endforeach()
  if(NOT Python_EXECUTABLE)
    message(FATAL_ERROR "No python3 with numpy was found. Install python3-numpy, or set Python_EXECUTABLE.")
  endif()
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/tracescope")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(tracescope_extension MODULE WITH_SOABI ${sources})
compile_folders_together(tracescope_extension)
optimise_lightly(tracescope_extension)
set_target_properties(tracescope_extension PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY "${package}")
target_link_libraries(tracescope_extension PRIVATE tracescope_engine pybind11::headers)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tracescope" tracescope/*.py)
set(copies)
foreach(module IN LISTS modules)
  add_custom_command(
    OUTPUT "${package}/${module}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/tracescope/${module}" "${package}/${module}"
    DEPENDS "tracescope/${module}")
  list(APPEND copies "${package}/${module}")
endforeach()
# Compiled here, since a script may run where Python cannot keep its own cache, which would add a third to its time.
add_custom_command(
  OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/compiled"
  COMMAND "${Python_EXECUTABLE}" -m compileall -q "${package}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${CMAKE_CURRENT_BINARY_DIR}/compiled"
  DEPENDS ${copies})
add_custom_target(tracescope_python ALL DEPENDS tracescope_extension "${CMAKE_CURRENT_BINARY_DIR}/compiled")
