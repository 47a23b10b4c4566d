#pragma once

#include <link.h>

#include <string>

namespace warpsight {

// The path of a library that the process holds, such as "libmusa", or empty.
inline std::string find_loaded(const std::string& name) {
  struct Search {
    std::string file, found;
  } search{"/" + name + ".so"};
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* state) {
        auto& [file, found] = *static_cast<Search*>(state);
        const std::string_view path = info->dlpi_name != nullptr ? info->dlpi_name : "";
        if (path.find(file) != std::string_view::npos) found = path;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.found;
}

}  // namespace warpsight
