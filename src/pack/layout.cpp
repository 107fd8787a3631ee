#include "pack/layout.h"

#include <absl/cleanup/cleanup.h>

#include <cmath>

#include "base/clock.h"
#include "pack/backend_limits.h"
#include "pack/open/open_layout.h"
#include "pack/tree/tree_layout.h"

namespace sardine::pack {

int64_t Layout::now_ms() { return SystemClock().unix_us() / 1000; }

RowCommand fetch_fields(Access& access, Item& item) {
  const auto take_fields = [&access, &item](resp::Reply reply) {
    if (reply.is_error()) access.error = reply.text();
    const std::vector<resp::Reply> words = reply.elements();
    if (words.empty()) return;
    item.kind = Item::Kind::kRow;
    item.bytes.clear();
    for (size_t at = 0; at + 1 < words.size(); at += 2) item.add_field(words[at].text(), words[at + 1].text());
  };
  return {"hgetall", {}, take_fields};
}

void Layout::read_whole(Accesses accesses) {
  const absl::Cleanup restore = [&, before = habits] { habits = before; };
  habits.leaves_long_text = false;
  const auto is_done = [](const Access* access) {
    return access->item.kind != Item::Kind::kLargeRow || !access->error.empty();
  };
  // A row that disappears between the read and the fetch of its fields is read again.
  for (std::vector<Access*> left(accesses.begin(), accesses.end()); !left.empty(); std::erase_if(left, is_done)) {
    read(left);
    std::erase_if(left, is_done);
    std::vector<RowRead> reads;
    reads.reserve(left.size());
    for (Access* access : left) reads.push_back({access->key, fetch_fields(*access, access->item)});
    read_large_rows(reads);
  }
}

void Layout::write(Accesses accesses) {
  commit(accesses);
  const std::string error = confirm();
  for (Access* access : accesses) {
    if (access->awaits_confirmation && access->error.empty()) access->error = error;
  }
}

client::Client::Options client_options(const Options& options) {
  return {.url = options.url,
          .password = options.password,
          .tls = {.certificate_file = options.tls_certificate_file,
                  .key_file = options.tls_key_file,
                  .authority_file = options.tls_authority_file},
          .sentinel_password = options.sentinel_password};
}

bool is_gateway(const client::Client& client) {
  return !resp::info_field(client.first_info(), "sardine_gateway").empty();
}

std::unique_ptr<Layout> make_layout(client::Client& client, const Options& options) {
  if (is_gateway(client)) {
    throw Error(client.name() + " is a gateway. Give the address of its backend instead");
  }
  if (options.layout != "default") return std::make_unique<OpenLayout>(client, options);
  if (options.codec != "none") {
    throw Error("the default layout has a codec of its own. Others are for segment and crc32");
  }
  return std::make_unique<TreeLayout>(client, options.name_space);
}

// Bucket sizes have roughly a Poisson distribution, so the mean is kept seven standard deviations below the limit. It
// is also capped at a hundred, since reads slow down as buckets grow, and past that size there is little left to save.
uint64_t crc32_buckets_for(client::Client& client, uint64_t rows) {
  constexpr double kDeviations = 7;
  constexpr double kLargestMean = 100;
  const auto limit = static_cast<double>(BackendLimits::probe(client).entries);
  const double root = (std::sqrt(kDeviations * kDeviations + 4 * limit) - kDeviations) / 2;
  return 1 + static_cast<uint64_t>(static_cast<double>(rows) / std::clamp(root * root, 1.0, kLargestMean));
}

}  // namespace sardine::pack
