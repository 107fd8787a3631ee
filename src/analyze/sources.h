// Adds a dump or a running server to a survey, which is made if it is null. On failure, both functions throw
// std::runtime_error with one line that names the source.
#pragma once

#include "analyze/analyze.h"
#include "analyze/survey.h"

namespace sardine::analyze {

// Surveys a dump file, reading every value.
void survey_dump(const std::string& path, const Options& options, std::unique_ptr<Survey>& survey);
// Surveys a server or a Cluster, reading every key's name and the values that the sample wants.
void survey_server(const std::string& url, const Options& options, std::unique_ptr<Survey>& survey);

}  // namespace sardine::analyze
