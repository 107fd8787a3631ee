#include "gateway/lane.h"

namespace sardine::gateway {

void Lane::submit(std::span<Operation> operations, Listener& listener) {
  if (!has_fiber_) {
    fibers_.start([this] {
      while (!waiting_.empty()) run_round();
      has_fiber_ = false;
    });
    has_fiber_ = true;
  }
  waiting_.push_back({operations, &listener});
}

void Lane::run_round() {
  running_.swap(waiting_);
  if (kind_ == Kind::kPacked) {
    worker_->layout->habits = kLaneHabits;
    for (const Piece& piece : running_) worker_->executor.add(piece.operations);
    worker_->executor.run();
  } else {
    pass_through(running_);
  }
  for (const Piece& piece : running_) piece.listener->on_lane_done();
  running_.clear();
}

void Lane::pass_through(std::span<const Piece> pieces) {
  client::Batch& batch = worker_->batch;
  batch.use_protocol(kind_ == Kind::kPlainResp3 ? client::Protocol::kResp3 : client::Protocol::kResp2);
  for (const Piece& piece : pieces) {
    for (const Operation& operation : piece.operations) {
      client::Route route = route_through(operation.slot, operation.writes);
      route.returns_try_again = true;
      batch.add(route, {}, operation.words);
    }
  }
  client_.run(batch);
  size_t index = 0;
  for (const Piece& piece : pieces) {
    for (Operation& operation : piece.operations) {
      const resp::Reply reply = batch[index++];
      // The command's keys are on both sides of a slot that is being moved.
      if (client_.is_cluster() && reply.is_error("TRYAGAIN Multiple keys")) {
        operation.diversion = Diversion::kNeedsJob;
        continue;
      }
      operation.reply = operation.replies->add_raw(reply.raw());
      operation.is_answered = true;
      operation.has_failed = reply.is_error(client::kUnavailableError) || reply.is_error(client::kInDoubtError);
    }
  }
  batch.clear();
}

}  // namespace sardine::gateway
