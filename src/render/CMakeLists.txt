warpsight_layer(render USES analysis diagnosis LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
