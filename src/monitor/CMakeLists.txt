warpsight_layer(monitor USES format render LIBRARIES fmt::fmt httplib)
target_include_directories(warpsight_monitor SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
