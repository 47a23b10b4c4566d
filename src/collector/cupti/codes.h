#pragma once

#include <cstring>

#include "cupti/functions.h"
#include "schema/table.h"

// Helpers for reading CUPTI's records.
namespace warpsight::collector::cupti {

using schema::enum_up_to;

// A field that was appended to a record in that version. Absent in an older one, where the next record lies
// there.
template <class Field>
u64 later_field(const Functions& cupti, const void* record, size_t offset, unsigned since_version) {
  if (cupti.version < since_version) return schema::kAbsent;
  Field value{};
  std::memcpy(&value, static_cast<const char*>(record) + offset, sizeof value);
  return value;
}

}  // namespace warpsight::collector::cupti
