#pragma once

#include <string>

#include "model/process.h"

// What PyTorch's profiler calls things. Tools tell events apart by these names.
namespace warpsight::exporting::kineto {

std::string name_of(const schema::Copy& copy);
std::string name_of(const schema::Memset& memset);
std::string_view name_of(schema::SyncKind kind);
std::string_view name_of(schema::OverheadKind kind);

// The value of "deviceProperties".
std::string device_properties(const model::Process& process);

}  // namespace warpsight::exporting::kineto
