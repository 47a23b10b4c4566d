warpsight_layer(diagnosis USES analysis LIBRARIES fmt::fmt)
file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
target_sources(warpsight_diagnosis PRIVATE ${rules})
