warpsight_layer(export USES render LIBRARIES fmt::fmt SQLite::SQLite3 httplib ${ISAL_LIBRARY})
target_include_directories(warpsight_export SYSTEM PRIVATE ${ISAL_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
