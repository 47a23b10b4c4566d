warpsight_layer(nvprof USES handoff metrics render LIBRARIES fmt::fmt)
