if(NOT WARPSIGHT_HAVE_CUPTI)
  return()
endif()

# The stand-ins have the real libraries' names, and a folder to themselves. They are never installed.
set(stand_in_folder ${PROJECT_BINARY_DIR}/tests/stand_in)
function(warpsight_stand_in target name version)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PUBLIC warpsight_cuda_headers Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} CXX_VISIBILITY_PRESET default
                                             LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
endfunction()
warpsight_stand_in(stand_in_cupti cupti 13 stand_in/activity.cpp stand_in/callbacks.cpp stand_in/gpu.cpp
                   stand_in/pc_sampling.cpp stand_in/unified_memory.cpp)
warpsight_stand_in(stand_in_driver cuda 1 stand_in/driver.cpp)
warpsight_stand_in(stand_in_nvml nvidia-ml 1 stand_in/driver.cpp)
add_library(partial_cupti MODULE stand_in/partial.cpp)
target_include_directories(stand_in_cupti PUBLIC .)
target_compile_options(stand_in_cupti PRIVATE -O1)

add_executable(scripted_target scripted_target.cpp)
target_link_libraries(scripted_target PRIVATE stand_in_cupti stand_in_driver stand_in_nvml ${CMAKE_DL_LIBS})
target_link_options(scripted_target PRIVATE LINKER:--no-as-needed)

warpsight_tests(collector warpsight_collector warpsight_cuda_headers)
target_sources(collector_tests PRIVATE recorded.cpp)
if(WARPSIGHT_HAVE_COUNTERS)
  target_sources(collector_tests PRIVATE pc_samples.cpp)
endif()
add_dependencies(collector_tests partial_cupti scripted_target warpsight_cupti)
