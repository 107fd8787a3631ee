#include "commands/keys/migration_target.h"

#include "config/tls_options.h"

namespace sardine {
namespace {

constexpr size_t kGatheredBytes = size_t{32} * 1024;
constexpr size_t kMaxLineBytes = size_t{64} * 1024;
constexpr size_t kMaxKeptTargets = 16;
constexpr int64_t kIdleUs = 10 * kSecondUs;

}  // namespace

MigrationTarget::MigrationTarget(const net::Endpoint& endpoint, const net::Socket::Options& options,
                                 BufferBudget& budget)
    : socket_(endpoint, options), space_(budget) {
  requests_.buffer().live_in(space_);
}

void MigrationTarget::send(std::initializer_list<Bytes> head, Words tail) {
  requests_.array(head.size() + tail.size());
  for (const Bytes word : head) requests_.bulk(word);
  for (const Bytes word : tail) requests_.bulk(word);
  if (requests_.buffer().size() >= kGatheredBytes) flush();
}

// Each window is waited for, so that a large value is never held in memory a second time.
void MigrationTarget::flush() {
  Buffer& requests = requests_.buffer();
  for_each_window(requests.view(), [&](Bytes window) {
    socket_.send(window);
    socket_.finish_sending(replies_);
  });
  if (requests.capacity() > 2 * kGatheredBytes) requests.release();
  requests.clear();
}

std::optional<std::string> MigrationTarget::next_error() {
  if (!requests_.buffer().empty()) flush();
  size_t end = replies_.view().find("\r\n", read_bytes_);
  while (end == Bytes::npos) {
    if (replies_.size() - read_bytes_ > kMaxLineBytes) throw net::Error("the reply is too long");
    socket_.receive_more(replies_);
    end = replies_.view().find("\r\n", read_bytes_);
  }
  const Bytes line = replies_.view().substr(read_bytes_, end - read_bytes_);
  read_bytes_ = end + 2;
  if (line == "+OK") return std::nullopt;
  return std::string(line.substr(line.starts_with('-') ? 1 : 0));
}

bool MigrationTarget::is_usable() try {
  if (read_bytes_ != replies_.size()) return false;
  replies_.clear();
  read_bytes_ = 0;
  is_reused_ = true;
  return !socket_.receive(replies_);
} catch (const net::Error&) {
  return false;
}

MigrationTarget& MigrationTargets::open(const net::Endpoint& endpoint, Words credentials, int timeout_ms) {
  auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return kept.endpoint == endpoint && std::ranges::equal(kept.credentials, credentials);
  });
  if (found != kept_.end() && found->target->is_usable()) {
    kept_.splice(kept_.begin(), kept_, found);
  } else {
    if (found != kept_.end()) kept_.erase(found);
    if (kept_.size() == kMaxKeptTargets) kept_.pop_back();
    const Settings& settings = keyspace_.settings;
    constexpr auto kClient = net::TlsContext::Side::kClient;
    std::optional<net::TlsContext> tls;
    if (settings.tls_cluster) tls.emplace(kClient, config::tls_options(settings, kClient));
    const net::Socket::Options options = {timeout_ms, tls ? &*tls : nullptr, config::checks_host_name(settings)};
    kept_.push_front(
        {.endpoint = endpoint,
         .credentials = {credentials.begin(), credentials.end()},
         .target = std::make_unique<MigrationTarget>(endpoint, options, keyspace_.memory.buffer_budget())});
  }
  Kept& kept = kept_.front();
  kept.used_us = keyspace_.clock.steady_us();
  kept.target->set_timeout(timeout_ms);
  return *kept.target;
}

void MigrationTargets::close_idle() {
  while (!kept_.empty() && keyspace_.clock.steady_us() - kept_.back().used_us > kIdleUs) kept_.pop_back();
}

}  // namespace sardine
