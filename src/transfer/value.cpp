#include "transfer/value.h"

#include "transfer/parts.h"

namespace sardine::transfer {
namespace {

class FileSource final : public rdb::Input::Source {
 public:
  explicit FileSource(const RandomAccessFile& file) : file_(file) {}

  size_t read(std::span<char> into) override {
    const size_t count = file_.read_at(offset_, into);
    offset_ += count;
    return count;
  }

 private:
  const RandomAccessFile& file_;
  uint64_t offset_ = 0;
};

}  // namespace

void Value::append(Bytes bytes) {
  if (!file_ && size_ + bytes.size() > kMaxWholeBytes) {
    file_ = RandomAccessFile::nameless();
    file_->write_at(0, bytes_);
    bytes_ = std::string((size_ == 0 ? bytes : Bytes(bytes_)).substr(0, 1));
    bytes_.shrink_to_fit();
  }
  if (file_) {
    file_->write_at(size_, bytes);
  } else {
    bytes_ += bytes;
  }
  size_ += bytes.size();
}

std::optional<Bytes> Value::whole_payload() const {
  if (form_ != Form::kPayload || file_) return std::nullopt;
  return bytes_;
}

bool Value::is_foreign() const {
  if (form_ != Form::kPayload) return false;
  const auto type = static_cast<rdb::ValueType>(bytes_[0]);
  if (rdb::is_template_hash(type) && version_ != rdb::kValkeyVersion) return false;
  return type == rdb::ValueType::kModule || type > rdb::ValueType::kStreamWithReleasedEntries;
}

void Value::read(rdb::ValueSink& sink) const {
  if (file_) {
    FileSource source(*file_);
    rdb::Input input(source);
    read_from(input, sink);
  } else {
    rdb::Input input(bytes_);
    read_from(input, sink);
  }
}

void Value::read_from(rdb::Input& input, rdb::ValueSink& sink) const {
  if (form_ == Form::kParts) return replay_parts(input, sink);
  const auto type = static_cast<rdb::ValueType>(input.byte());
  rdb::ValueReader(input, version_).read(type, sink);
}

void Value::for_each_piece(FunctionRef<void(Bytes)> take) const {
  if (!file_) return take(bytes_);
  std::string piece(kMaxWholeBytes, '\0');
  for (uint64_t offset = 0; offset < size_; offset += piece.size()) take({piece.data(), file_->read_at(offset, piece)});
}

}  // namespace sardine::transfer
