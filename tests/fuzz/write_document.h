#pragma once

#include "render/document.h"
#include "target.h"

namespace warpsight::fuzz {

inline std::FILE* nowhere() {
  static std::FILE* const file = std::fopen("/dev/null", "w");
  return file;
}

// In every format.
inline void write_document(const render::Document& document) {
  for (const render::Format format : {render::Format::table, render::Format::csv, render::Format::json})
    require(static_cast<bool>(render::write(document, {format, {}, 80}, nowhere())),
            "a result can be written");
}

}  // namespace warpsight::fuzz
