if(NOT WARPSIGHT_HAVE_CUPTI)
  return()
endif()

add_library(calibration_stand_in MODULE stand_in.cpp)
set_target_properties(calibration_stand_in PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(calibration_stand_in PRIVATE ${CMAKE_DL_LIBS})

warpsight_tests(calibration warpsight_import nlohmann_json::nlohmann_json)
add_dependencies(calibration_tests calibration_stand_in warpsight warpsight_cupti scripted_target)
target_compile_definitions(calibration_tests PRIVATE STAND_IN="$<TARGET_FILE:calibration_stand_in>"
                                                     STAND_IN_CUPTI="$<TARGET_FILE:stand_in_cupti>")
