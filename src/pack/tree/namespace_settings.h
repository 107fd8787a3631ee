#pragma once

#include "client/client.h"
#include "pack/key_patterns.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Holds what a namespace records about itself, on which all its processes must agree.
struct NamespaceSettings {
  static constexpr Bytes kFirstFormat = "1";
  // Format 2 adds recorded patterns, TTLs on the backend's keys, and long texts.
  static constexpr Bytes kNewestFormat = "2";

  // Returns the namespace's settings. Throws std::runtime_error if the backend fails.
  static NamespaceSettings read(client::Client& client, Tree& tree);
  // These two do the same as part of a larger batch. take() is given the replies to the two requests that ask() adds.
  static void ask(client::Batch& batch, Tree& tree);
  static NamespaceSettings take(resp::Reply format, resp::Reply patterns);

  // Records the settings, or with `replaces` false only those that the namespace lacks. Returns the backend's error, or
  // an empty string.
  std::string write(client::Client& client, Tree& tree, bool replaces, client::Client::RetryPolicy retry_policy) const;

  std::string format;  // It is empty if no process has started the namespace.
  KeyPatterns patterns;
};

}  // namespace sardine::pack
