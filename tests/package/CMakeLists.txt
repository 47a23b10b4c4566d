# A sanitizer brings libraries and symbols of its own, and its builds generate no manuals.
if(WARPSIGHT_SANITIZE)
  return()
endif()

find_program(WARPSIGHT_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(name binaries manuals)
  add_test(NAME package.${name} COMMAND ${WARPSIGHT_SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(package.${name} PROPERTIES LABELS package TIMEOUT 120
                                                  ENVIRONMENT WARPSIGHT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
