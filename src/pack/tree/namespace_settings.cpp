#include "pack/tree/namespace_settings.h"

#include "sardine/pack.h"

namespace sardine::pack {

NamespaceSettings NamespaceSettings::read(client::Client& client, Tree& tree) {
  client::Batch batch;
  ask(batch, tree);
  client.run(batch);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].is_error()) throw Error(client.name() + ": " + std::string(batch[i].text()));
  }
  return take(batch[0], batch[1]);
}

void NamespaceSettings::ask(client::Batch& batch, Tree& tree) {
  for (const char letter : {'v', 'p'}) batch.add({tree.slot(0)}, {"GET", tree.own_key(0, letter, {})});
}

NamespaceSettings NamespaceSettings::take(resp::Reply format, resp::Reply patterns) {
  return {std::string(format.text()), KeyPatterns::parse(patterns.text())};
}

// The patterns come first, so that whoever finds the namespace started finds them too.
std::string NamespaceSettings::write(client::Client& client, Tree& tree, bool replaces,
                                     client::Client::RetryPolicy retry_policy) const {
  const std::array<Bytes, 1> if_absent = {"NX"};
  const std::span<const Bytes> condition = std::span(if_absent).first(replaces ? 0 : 1);
  client::Batch batch;
  if (!patterns.empty())
    batch.add({tree.slot(0)}, {"SET", tree.own_key(0, 'p', {}), patterns.stored_form()}, condition);
  batch.add({tree.slot(0)}, {"SET", tree.own_key(0, 'v', {}), format}, condition);
  client.run(batch, retry_policy);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].is_error()) return std::string(batch[i].text());
  }
  return {};
}

}  // namespace sardine::pack
