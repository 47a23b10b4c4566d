warpsight_layer(cli USES diff doctor export format import metrics monitor nvprof page render launch LIBRARIES CLI11::CLI11 fmt::fmt)

add_executable(warpsight main.cpp)
target_link_libraries(warpsight PRIVATE warpsight_cli)
add_dependencies(warpsight warpsight-probe)
