warpsight_layer(diff USES analysis render LIBRARIES Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)
