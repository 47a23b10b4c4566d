#pragma once

#include <string>

#include "base/result.h"

namespace warpsight::cli {

// Shows a file, or an http or https address, with the program that BROWSER names or else with xdg-open. It
// does not wait for the browser to close. The error says how to open it by hand.
Status open_in_browser(const std::string& file_or_url);

}  // namespace warpsight::cli
