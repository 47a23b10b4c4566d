add_executable(write_scripted_recording write_scripted_recording.cpp)
target_link_libraries(write_scripted_recording PRIVATE warpsight_support)
add_dependencies(write_scripted_recording warpsight)

find_program(WARPSIGHT_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(name follow command prometheus influx)
  add_test(NAME monitor.${name} COMMAND ${WARPSIGHT_SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(monitor.${name} PROPERTIES LABELS monitor TIMEOUT 240
                                                  ENVIRONMENT WARPSIGHT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
