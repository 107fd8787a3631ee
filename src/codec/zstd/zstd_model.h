#pragma once

#include "codec/model.h"

namespace sardine {

// Returns the static model that uses zstd without a dictionary. It suits text that is long enough to repeat itself.
const TextModel& plain_zstd();

// Trains a zstd dictionary, and returns a model that uses it, or null if training fails.
std::unique_ptr<TextModel> train_zstd_dictionary(std::span<const Example> examples);

// Returns whether long text is as varied as compressed or encrypted data, judging from 128 of its bytes.
bool looks_incompressible(Bytes text);

// Frees this thread's working memory for zstd, until it is next needed.
void release_zstd_contexts();

}  // namespace sardine
