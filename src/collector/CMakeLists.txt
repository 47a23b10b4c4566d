warpsight_layer(collector USES format handoff LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB stack_sources CONFIGURE_DEPENDS stacks/*.cpp)
target_sources(warpsight_collector PRIVATE ${stack_sources})
add_subdirectory(cupti)
