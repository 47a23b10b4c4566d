warpsight_layer(doctor USES format handoff render LIBRARIES fmt::fmt)
