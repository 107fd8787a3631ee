#pragma once

#include "codec/model.h"

namespace sardine {

// zstd, for text that is long enough to repeat itself.
const TextModel& plain_zstd();

// A Trainer, of zstd with a dictionary.
std::unique_ptr<Model> train_zstd_dictionary(std::span<const Bytes> items, double scale);

// Whether long text is as varied as compressed or encrypted data, judged from a few of its bytes.
bool looks_incompressible(Bytes text);

// Frees this thread's working memory for zstd, until it is next needed.
void release_zstd_contexts();

}  // namespace sardine
