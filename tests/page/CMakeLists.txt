# The tests themselves are in web/test, beside the packages that they import.
add_executable(write_odd_recording write_odd_recording.cpp)
target_link_libraries(write_odd_recording PRIVATE warpsight_support)

file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/test/*.test.ts)
foreach(file ${files})
  cmake_path(GET file STEM name)
  add_test(NAME page.${name} COMMAND ${PROJECT_SOURCE_DIR}/web/tools/run ${file} ${PROJECT_BINARY_DIR}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(page.${name} PROPERTIES LABELS page TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()
