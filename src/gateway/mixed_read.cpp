#include "gateway/mixed_read.h"

#include "gateway/watch_link.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

// Returns whether the reads found all that the command needs, at one moment.
bool read_at_once(const Job& job, const pack::KeyAccesses& accesses, Merge merge) {
  job.layout().habits.reads_at_once = true;
  job.layout().read(accesses.pointers);
  job.layout().habits.reads_at_once = false;
  accesses.check();
  return std::ranges::all_of(accesses.all, [&](const pack::Access& access) {
    const bool lacks_text = merge == Merge::kStrings && access.item.kind == Kind::kLongText;
    return !access.is_plain && !lacks_text && access.read_moment == accesses.all[0].read_moment;
  });
}

}  // namespace

// The backend watches the plain keys while the packed ones are read, and then reads them if they have not changed.
bool try_mixed_read(const Job& job, const Step& step, resp::Writer& out) {
  if (step.plan == nullptr || step.plan->handling != Handling::kEachKey || step.may_write ||
      job.layout().is_sharded()) {
    return false;
  }
  std::vector<Bytes> names;
  std::vector<Bytes> plain_request = {step.words[0]};
  for (const Bytes key : step.keys) (job.backend.packs(key) ? names : plain_request).push_back(key);
  if (names.empty() || plain_request.size() == 1) return false;
  make_distinct(names);

  WatchLink link(job.backend.client(), 0, out.resp3());
  link.watch(Words(plain_request).subspan(1));
  // A first read may show that a key is not where it was expected.
  std::optional<pack::KeyAccesses> accesses;
  for (int tries = 1; !read_at_once(job, accesses.emplace(names), step.plan->merge); ++tries) {
    if (tries < 2) continue;
    link.unwatch();
    return false;
  }
  resp::Writer result;
  result.use_resp3(out.resp3());
  link.run(std::array{Words(plain_request)}, result);
  const std::vector<resp::Reply> replies = resp::Reply(result.buffer().view()).elements();
  if (replies.empty() || replies[0].is_error()) return false;

  const auto item_of = [&](Bytes key) -> const pack::Item& {
    return accesses->all[static_cast<size_t>(std::ranges::lower_bound(names, key) - names.begin())].item;
  };
  if (step.plan->merge == Merge::kSum) {
    const auto is_packed = [&](Bytes key) { return job.backend.packs(key) && item_of(key).kind != Kind::kAbsent; };
    out.integer(replies[0].integer() + std::ranges::count_if(step.keys, is_packed));
    return true;
  }
  const std::vector<resp::Reply> plain_values = replies[0].elements();
  size_t taken = 0;
  out.array(step.keys.size());
  for (const Bytes key : step.keys) {
    if (!job.backend.packs(key)) {
      out.buffer().append(plain_values.at(taken++).raw());
    } else if (const pack::Item& item = item_of(key); item.kind == Kind::kString) {
      out.bulk(item.bytes);
    } else {
      out.null();
    }
  }
  return true;
}

}  // namespace sardine::gateway
