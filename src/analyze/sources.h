// Builds a survey from a dump or from a running server. On failure, both functions throw std::runtime_error with one
// line that names the source.
#pragma once

#include "analyze/analyze.h"
#include "analyze/survey.h"

namespace sardine::analyze {

// Surveys a dump file, reading every value.
std::unique_ptr<Survey> survey_dump(const Options& options);
// Surveys a server or a Cluster, reading every key's name and the values that the sample wants.
std::unique_ptr<Survey> survey_server(const Options& options);

}  // namespace sardine::analyze
