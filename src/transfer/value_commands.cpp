#include "transfer/value_commands.h"

#include <set>

#include "transfer/group_sink.h"

namespace sardine::transfer {
namespace {

constexpr size_t kCommandBytes = size_t{64} * 1024;
constexpr size_t kCommandWords = 1000;

std::string text_of(StreamId id) { return std::string(StreamIdText(id).view()); }

// Finds the ids that are pending in any group of a stream.
class PendingIds final : public rdb::ValueSink {
 public:
  void stream_pending(StreamId id, int64_t /*delivery_ms*/, uint64_t /*deliveries*/) override { ids.insert(id); }

  std::set<StreamId> ids;
};

class Speller final : public GroupSink {
 public:
  Speller(const Value& value, int64_t now_ms, CommandSink sink) : value_(value), now_ms_(now_ms), sink_(sink) {}

  // Stretches of zeros are not sent, since they may be nearly all of a sparse bitmap.
  void string_piece(Bytes piece) override {
    if (string_bytes_ == 0) {
      send({"SET"}, {piece});
    } else if (piece.find_first_not_of('\0') != Bytes::npos) {
      send({"SETRANGE"}, {std::to_string(string_bytes_), piece});
    } else {
      ends_in_zeros_at_ = string_bytes_ + piece.size();
    }
    string_bytes_ += piece.size();
  }
  void list_element(Bytes text) override { gather("RPUSH", {text}); }
  void set_member(Bytes member) override { gather("SADD", {member}); }
  void scored_member(Bytes member, double score) override { gather("ZADD", {NumberText(score).view(), member}); }
  void field(Bytes name, Bytes value, int64_t deadline) override {
    if (deadline == kPermanent) return gather("HSET", {name, value});
    if (deadline <= now_ms_) return;
    field_deadlines_.emplace_back(name, deadline);
    gather("HSET", {name, value});
  }

  void stream_entry(StreamId id, std::span<const Bytes> fields) override {
    add_stand_ins_before(id);
    unadded_ids_->erase(id);
    const std::string id_text = text_of(id);
    words_.assign(1, id_text);
    words_.insert(words_.end(), fields.begin(), fields.end());
    sink_({"XADD"}, words_, false);
    if (!first_id_) first_id_ = id;
    last_id_ = id;
    ++entry_count_;
  }

  // A stream that was read in pages may have changed meanwhile, so its history is made to cover its entries.
  void stream_history(const StreamHistory& history) override {
    add_stand_ins_before(std::nullopt);
    if (entry_count_ == 0) send({"XADD"}, {"MAXLEN", "0", "0-1", "", ""});
    send({"XSETID"}, {text_of(std::max(history.last_id, last_id_)), "ENTRIESADDED",
                      std::to_string(std::max(history.entries_added, entry_count_)), "MAXDELETEDID",
                      text_of(history.max_deleted_id)});
  }
  void stream_window(IdempotenceWindow window) override {
    send({"XCFGSET"}, {"IDMP-DURATION", std::to_string(window.seconds), "IDMP-MAXSIZE", std::to_string(window.size)},
         true);
  }
  void stream_idempotent_id(Bytes producer, Bytes name, StreamId id) override {
    send({"XIDMPRECORD"}, {producer, name, text_of(id)}, true);
  }

  void finish() {
    send_gathered();
    if (string_bytes_ > 0 && ends_in_zeros_at_ == string_bytes_) {
      send({"SETRANGE"}, {std::to_string(string_bytes_ - 1), Bytes("\0", 1)});
    }
    // XDEL would count as a deletion, so the stand-ins for entries that were trimmed away are trimmed too.
    const auto deleted = first_id_ ? std::ranges::upper_bound(stand_ins_, *first_id_) : stand_ins_.end();
    if (const auto trimmed = static_cast<uint64_t>(deleted - stand_ins_.begin()); trimmed > 0) {
      send({"XTRIM"}, {"MAXLEN", std::to_string(entry_count_ - trimmed)});
    }
    for (const StreamId id : std::span(deleted, stand_ins_.end())) send({"XDEL"}, {text_of(id)});
  }

 private:
  void on_group(StreamId last_id, int64_t entries_read) override {
    send({"XGROUP", "CREATE"}, {group(), text_of(last_id), "ENTRIESREAD", std::to_string(entries_read)});
  }
  void on_consumer() override { send({"XGROUP", "CREATECONSUMER"}, {group(), consumer()}); }
  void on_owned(const PendingEntry& entry) override {
    send({"XCLAIM"}, {group(), consumer(), "0", text_of(entry.id), "TIME", std::to_string(entry.delivery_ms),
                      "RETRYCOUNT", std::to_string(entry.deliveries), "FORCE", "JUSTID"});
  }
  void on_released(const PendingEntry& entry) override {
    send({"XNACK"},
         {group(), "FAIL", "IDS", "1", text_of(entry.id), "RETRYCOUNT", std::to_string(entry.deliveries), "FORCE"});
  }

  // An entry may be pending although it has been deleted, but only one that exists can be claimed. So a stand-in is
  // added in its place, and removed at the end. Without a limit, this adds all that are left.
  void add_stand_ins_before(std::optional<StreamId> limit) {
    if (!unadded_ids_) {
      PendingIds pending;
      value_.read(pending);
      unadded_ids_ = std::move(pending.ids);
    }
    while (!unadded_ids_->empty() && (!limit || *unadded_ids_->begin() < *limit)) {
      last_id_ = stand_ins_.emplace_back(unadded_ids_->extract(unadded_ids_->begin()).value());
      send({"XADD"}, {text_of(last_id_), "", ""});
      ++entry_count_;
    }
  }

  void send(std::initializer_list<Bytes> name, std::initializer_list<Bytes> arguments, bool is_optional = false) {
    sink_(name, {arguments.begin(), arguments.end()}, is_optional);
  }

  // Adds to a command that takes many elements, and sends it once it is long enough.
  void gather(Bytes command, std::initializer_list<Bytes> words) {
    gathered_command_ = command;
    for (const Bytes word : words) gathered_.append_sized(word);
    gathered_count_ += words.size();
    if (gathered_.size() >= kCommandBytes || gathered_count_ >= kCommandWords) send_gathered();
  }

  void send_gathered() {
    if (gathered_count_ == 0) return;
    words_.clear();
    for (ByteReader words(gathered_.view()); !words.done();) words_.push_back(words.sized());
    sink_({gathered_command_}, words_, false);
    for (const auto& [name, deadline] : field_deadlines_) {
      send({"HPEXPIREAT"}, {std::to_string(deadline), "FIELDS", "1", name});
    }
    gathered_.clear();
    gathered_count_ = 0;
    field_deadlines_.clear();
  }

  const Value& value_;
  int64_t now_ms_;
  CommandSink sink_;
  std::vector<Bytes> words_;

  Bytes gathered_command_;
  Buffer gathered_;  // Each word follows its size.
  size_t gathered_count_ = 0;
  std::vector<std::pair<std::string, int64_t>> field_deadlines_;  // Of the gathered fields that have one.

  uint64_t string_bytes_ = 0;
  uint64_t ends_in_zeros_at_ = 0;  // The end of the last piece that was not sent.

  std::optional<std::set<StreamId>> unadded_ids_;  // The pending ids that the entries have not reached yet.
  std::vector<StreamId> stand_ins_;
  std::optional<StreamId> first_id_;  // Of the real entries.
  StreamId last_id_;
  uint64_t entry_count_ = 0;  // This counts the stand-ins too.
};

}  // namespace

void spell_as_commands(const Value& value, int64_t now_ms, CommandSink sink) {
  Speller speller(value, now_ms, sink);
  value.read(speller);
  speller.finish();
}

}  // namespace sardine::transfer
