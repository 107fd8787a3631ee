#pragma once

#include <list>
#include <map>
#include <string>

#include "gateway/fibers.h"

namespace sardine::gateway {

// Limits how many fibers do one thing at a time. The others wait their turn, in the order that they came.
class Turnstiles {
  struct Queue {
    size_t inside = 0;
    std::list<Fibers::Fiber*> waiting;
  };

 public:
  explicit Turnstiles(Fibers& fibers) : fibers_(fibers) {}

  // Holds one of the places behind the turnstile of a name, for as long as it lives.
  class Place {
   public:
    // Waits for the place. Throws CommandError if that takes too long.
    Place(Turnstiles& turnstiles, std::string name, size_t places);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

   private:
    Turnstiles& turnstiles_;
    std::map<std::string, Queue>::iterator queue_;
  };

 private:
  Fibers& fibers_;
  std::map<std::string, Queue> queues_;
};

}  // namespace sardine::gateway
