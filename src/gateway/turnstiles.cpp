#include "gateway/turnstiles.h"

#include "base/error.h"

namespace sardine::gateway {

Turnstiles::Place::Place(Turnstiles& turnstiles, std::string name, size_t places)
    : turnstiles_(turnstiles), queue_(turnstiles.queues_.try_emplace(std::move(name)).first) {
  constexpr auto kLongestWait = std::chrono::seconds(25);
  Queue& queue = queue_->second;
  if (queue.inside < places) {
    ++queue.inside;
    return;
  }
  Fibers::Fiber* self = turnstiles.fibers_.current();
  queue.waiting.push_back(self);
  net::rest(kLongestWait, net::Interruptible::kYes);
  // A fiber that has been handed a place is no longer in the queue.
  if (queue.waiting.remove(self) > 0) throw CommandError("TRYAGAIN The command has waited too long for its turn");
}

Turnstiles::Place::~Place() {
  Queue& queue = queue_->second;
  if (!queue.waiting.empty()) {
    turnstiles_.fibers_.interrupt(*queue.waiting.front());
    queue.waiting.pop_front();
  } else if (--queue.inside == 0) {
    turnstiles_.queues_.erase(queue_);
  }
}

}  // namespace sardine::gateway
