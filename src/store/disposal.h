#pragma once

#include <memory>
#include <vector>

namespace sardine {

// Something that may be too large to free in one go. Its destructor frees whatever is left.
class Disposable {
 public:
  virtual ~Disposable() = default;

  // Frees some tens of microseconds' worth, and returns whether more remains. Nothing else may be called afterwards.
  virtual bool shed() = 0;
};

// Frees large things a slice at a time.
class Disposal {
 public:
  Disposal() = default;
  Disposal(const Disposal&) = delete;
  Disposal& operator=(const Disposal&) = delete;
  ~Disposal() { finish(); }

  void add(std::unique_ptr<Disposable> garbage) {
    if (garbage->shed()) pending_.push_back(std::move(garbage));
  }

  // Returns whether more remains.
  bool step() {
    if (pending_.empty()) return false;
    // Shedding may add to the list.
    std::unique_ptr<Disposable> garbage = std::move(pending_.back());
    pending_.pop_back();
    add(std::move(garbage));
    return !pending_.empty();
  }

  void finish() {
    while (step()) {
    }
  }

  size_t pending() const { return pending_.size(); }

 private:
  std::vector<std::unique_ptr<Disposable>> pending_;
};

}  // namespace sardine
