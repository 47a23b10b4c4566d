#pragma once

#include "export/database.h"
#include "export/selection.h"

namespace warpsight::exporting {

// Creates a table for each sort of event, and fills them. Processes are numbered from 0, in the summary's
// order.
void write_event_tables(Selection& selection, Database& database);

}  // namespace warpsight::exporting
