#pragma once

#include "diagnosis/diagnosis.h"
#include "render/document.h"

namespace warpsight::render {

// `subject` names the inputs. With `all`, the findings that are hidden by default are there too.
Document diagnosis_document(const diagnosis::Diagnosis& diagnosis, const std::string& subject,
                            std::optional<u64> top, bool all);

// The top three findings, to follow a summary of the same inputs.
Section top_findings_section(const diagnosis::Diagnosis& diagnosis, const std::string& subject);

}  // namespace warpsight::render
