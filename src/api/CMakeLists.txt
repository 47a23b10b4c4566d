add_library(warpsight_api SHARED collector_library.cpp warpsight.cpp)
add_library(warpsight::warpsight ALIAS warpsight_api)
set_target_properties(warpsight_api PROPERTIES OUTPUT_NAME warpsight SOVERSION 1)
# Of the collector, it sees the table of functions and links nothing.
target_include_directories(warpsight_api PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ..)
target_link_libraries(warpsight_api PRIVATE ${CMAKE_DL_LIBS})
warpsight_guest(warpsight_api)
foreach(collector warpsight_cupti warpsight_mupti)
  if(TARGET ${collector})
    add_dependencies(warpsight_api ${collector})
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(warpsight-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(warpsight.pc.in warpsight.pc @ONLY)
install(FILES warpsight-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/warpsight-config-version.cmake
        DESTINATION lib/cmake/warpsight)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpsight.pc DESTINATION lib/pkgconfig)
