if(NOT WARPSIGHT_HAVE_NVCC OR NOT WARPSIGHT_HAVE_CUPTI)
  return()
endif()

set(home libexec/warpsight/bench)
foreach(program launches copies)
  add_executable(${program} ${program}.cu)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${program} PRIVATE Threads::Threads)
endforeach()

add_library(bare_cupti MODULE bare_cupti.cpp)
target_link_libraries(bare_cupti PRIVATE warpsight_cupti_functions warpsight_collector)
target_link_options(bare_cupti PRIVATE LINKER:--exclude-libs,ALL)

set_target_properties(launches copies bare_cupti PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${home}
                                                            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${home})
add_dependencies(packaged launches copies bare_cupti)
install(TARGETS launches copies bare_cupti DESTINATION ${home})
install(PROGRAMS run DESTINATION ${home})
install(DIRECTORY . DESTINATION ${home} FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
