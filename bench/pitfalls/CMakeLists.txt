if(NOT WARPSIGHT_HAVE_NVCC OR NOT WARPSIGHT_HAVE_CUPTI)
  return()
endif()

set(home libexec/warpsight/bench/pitfalls)
install(PROGRAMS run DESTINATION ${home})
install(DIRECTORY . DESTINATION ${home} FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
