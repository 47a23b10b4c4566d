warpsight_tests(counters warpsight_metrics warpsight_collector nlohmann_json::nlohmann_json)
add_dependencies(counters_tests warpsight warpsight-probe)

if(WARPSIGHT_HAVE_COUNTERS)
  target_sources(counters_tests PRIVATE real_chips.cpp without_profiler.cpp)
  target_link_libraries(counters_tests PRIVATE warpsight_cupti_counters)
  target_compile_definitions(counters_tests PRIVATE WARPSIGHT_CUDA_ROOT="${WARPSIGHT_CUDA_ROOT}")
  add_dependencies(counters_tests scripted_target injection)
endif()
