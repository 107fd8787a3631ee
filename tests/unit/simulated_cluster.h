#pragma once

#include <fmt/core.h>

#include <deque>
#include <functional>
#include <queue>

#include "base/log.h"
#include "bus/bus.h"

namespace sardine::bus {

// Runs many nodes' buses on one seeded clock, network and set of disks, and checks at every step what must always hold.
class SimulatedCluster final : Clock {
 public:
  // Each is the chance, in thousandths, that it happens to a message.
  struct Faults {
    uint64_t lost = 0;
    uint64_t late = 0;  // It takes up to two timeouts, and so is overtaken.
    uint64_t repeated = 0;
  };

  class Machine final : Network, Server {
   public:
    Machine(SimulatedCluster& cluster, size_t index) : cluster_(cluster), index_(index) {
      settings.port = static_cast<int64_t>(kFirstPort + index);
      settings.cluster_node_timeout = cluster.timeout_ms_;
      boot();
    }

    void boot() {
      std::optional<Topology> saved = parse_nodes_file(synced_, false);
      bus.emplace(saved ? std::move(*saved) : Topology(random_id(cluster_.random), random_id(cluster_.random)),
                  settings, static_cast<Clock&>(cluster_), static_cast<Network&>(*this), static_cast<Server&>(*this),
                  cluster_.random.next());
      bus->saver().save(Durability::kSynced);
      checked_version_ = 0;
      tick(++boots_);
    }
    // The power fails, so whatever was not synced is lost.
    void crash() {
      bus.reset();
      is_paused = false;
      while (!links_.empty()) close(links_.begin()->first);
    }
    Node& myself() { return bus->topology().myself(); }
    NodeAddress address() const {
      return {kIp, static_cast<uint16_t>(settings.port), 0, static_cast<uint16_t>(bus_port(settings))};
    }
    bool takes_writes(Slot slot) { return bus && bus->is_cluster_up() && myself().slots.contains(slot) && !is_paused; }

    Settings settings;
    std::optional<Bus> bus;
    int side = 0;  // Machines on different sides cannot reach each other.
    int64_t frozen_until_ms = 0;
    uint64_t offset = 1;
    bool is_paused = false;
    bool has_disk = true;

   private:
    struct FarEnd {
      size_t machine;
      LinkId link;
    };

    // Runs the action once this machine is not frozen, and then what its event loop would.
    void at(int64_t time_ms, std::function<void()> action) {
      cluster_.events_.push({time_ms, ++cluster_.last_number_, [this, action = std::move(action)] {
                               if (frozen_until_ms > cluster_.now_ms) return at(frozen_until_ms, action);
                               if (!bus) return;
                               action();
                               bus->saver().write_changes();
                               check_claim();
                             }});
    }

    void tick(uint64_t boot) {
      at(cluster_.now_ms + Bus::kTickMs + static_cast<int64_t>(cluster_.random.below(3)), [this, boot] {
        if (boot != boots_) return;
        bus->tick();
        tick(boot);
      });
    }

    void check_claim() {
      if (checked_version_ == bus->topology().version() || !myself().is_voter()) return;
      checked_version_ = bus->topology().version();
      auto& claims = cluster_.claims_[myself().config_epoch];
      claims[myself().id] = myself().slots;
      for (const auto& [id, slots] : claims) {
        if (id != myself().id && slots.without(myself().slots) != slots) {
          cluster_.violations.push_back(fmt::format("a slot has two owners in epoch {}", myself().config_epoch));
        }
      }
    }

    void check_vote(const Message& vote) {
      ++cluster_.votes_sent;
      if (!votes_.insert(vote.current_epoch).second) cluster_.violations.emplace_back("two votes in one epoch");
      if (parse_nodes_file(synced_, false)->last_vote_epoch != vote.current_epoch) {
        cluster_.violations.emplace_back("a vote was sent before it was on disk");
      }
    }

    LinkId connect(const NodeAddress& to) override {
      const LinkId near = ++cluster_.last_number_;
      const FarEnd far = {static_cast<size_t>(to.plain_port - kFirstPort), ++cluster_.last_number_};
      Machine& other = cluster_.machines[far.machine];
      links_[near] = far;
      if (other.side != side) return near;
      if (other.bus) {
        other.links_[far.link] = {index_, near};
        other.at(cluster_.now_ms, [&other, far] {
          if (other.links_.contains(far.link)) other.bus->on_accepted(far.link, kIp, kIp);
        });
      } else {
        at(cluster_.now_ms + 1, [this, near] { bus->on_closed(near); });
      }
      return near;
    }

    void send(LinkId link, const EncodedMessage& message) override {
      constexpr size_t kTypeByte = 13;
      if (byte_at(*message, kTypeByte) == static_cast<uint8_t>(MessageType::kVote))
        check_vote(*decode(*message, false));
      ++cluster_.messages_sent;
      cluster_.bytes_sent += message->size();
      const FarEnd far = links_.at(link);
      Machine& other = cluster_.machines[far.machine];
      if (other.side != side || cluster_.happens(cluster_.faults.lost)) return;
      for (int copies = cluster_.happens(cluster_.faults.repeated) ? 2 : 1; copies > 0; --copies) {
        const auto longest_ms =
            static_cast<uint64_t>(cluster_.happens(cluster_.faults.late) ? 2 * cluster_.timeout_ms_ : 1);
        other.at(cluster_.now_ms + 1 + static_cast<int64_t>(cluster_.random.below(longest_ms)),
                 [&other, far, message] { other.bus->on_received(far.link, *message); });
      }
    }

    void close(LinkId link) override {
      const FarEnd far = links_.extract(link).mapped();
      Machine& other = cluster_.machines[far.machine];
      if (other.side == side) other.at(cluster_.now_ms + 1, [&other, far] { other.bus->on_closed(far.link); });
    }

    size_t unsent_bytes(LinkId /*link*/) const override { return 0; }

    Standing standing() override { return {.offset = offset, .is_streaming = true, .staleness_ms = 0}; }
    bool save(Bytes text, Durability durability) override {
      if (has_disk && durability == Durability::kSynced) synced_ = text;
      return has_disk;
    }
    bool pause_writes() override { return is_paused = true; }
    void resume_writes() override { is_paused = false; }
    void on_slot_lost(Slot /*slot*/) override {}
    void deliver(Bytes /*channel*/, Bytes /*payload*/, bool /*is_sharded*/) override {}

    SimulatedCluster& cluster_;
    size_t index_;
    uint64_t boots_ = 0;
    uint64_t checked_version_ = 0;
    std::string synced_;
    std::map<LinkId, FarEnd> links_;
    std::set<uint64_t> votes_;
  };

  // The first machines are the primaries, and the rest are dealt to them as replicas. It is formed as an administrator
  // would form it.
  SimulatedCluster(size_t machine_count, size_t primaries, int64_t timeout_ms, uint64_t seed)
      : random(seed), timeout_ms_(timeout_ms) {
    log::set_level("nothing");
    for (size_t i = 0; i < machine_count; ++i) {
      Machine& machine = machines.emplace_back(*this, i);
      Topology& topology = machine.bus->topology();
      topology.current_epoch = machine.myself().config_epoch = i + 1;
      for (size_t slot = i * kSlots / primaries; i < primaries && slot < (i + 1) * kSlots / primaries; ++slot) {
        topology.assign(static_cast<Slot>(slot), &machine.myself());
      }
      if (i > 0) machine.bus->meet(machines[0].address());
    }
    const auto knows_all = [&](Machine& machine) {
      const std::vector<Node*>& nodes = machine.bus->topology().nodes();
      return nodes.size() == machine_count && std::ranges::none_of(nodes, &Node::is_in_handshake);
    };
    require(run_until([&] { return std::ranges::all_of(machines, knows_all) && has_settled(); }));
    for (size_t i = primaries; i < machine_count; ++i) {
      machines[i].bus->follow(*machines[i].bus->topology().find(machines[i % primaries].myself().id));
    }
    run_for(timeout_ms);
  }

  void run_for(int64_t duration_ms) {
    const int64_t end_ms = now_ms + duration_ms;
    while (!events_.empty() && events_.top().time_ms <= end_ms) {
      const Event event = events_.top();
      events_.pop();
      now_ms = event.time_ms;
      event.action();
    }
    now_ms = end_ms;
  }
  // Returns how long it took for the condition to hold, or nothing if it did not within a hundred timeouts.
  std::optional<int64_t> run_until(FunctionRef<bool()> condition) {
    const int64_t start_ms = now_ms;
    while (!condition()) {
      if (now_ms - start_ms > 100 * timeout_ms_) return std::nullopt;
      run_for(Bus::kTickMs / 2);
    }
    return now_ms - start_ms;
  }

  // Returns whether every running node is up, and they agree on one running owner for each slot.
  bool has_settled() {
    std::map<NodeId, const Node*> owners;
    size_t slot_count = 0;
    for (Machine& machine : machines) {
      if (machine.bus && !machine.bus->is_cluster_up()) return false;
      if (!machine.bus || !machine.myself().is_voter()) continue;
      owners[machine.myself().id] = &machine.myself();
      slot_count += machine.myself().slot_count;
    }
    const auto agrees = [&](Machine& machine) {
      return !machine.bus || std::ranges::all_of(owners, [&](const auto& owner) {
        const Node* seen = machine.bus->topology().find(owner.first);
        return seen != nullptr && seen->slots == owner.second->slots;
      });
    };
    return slot_count == kSlots && std::ranges::all_of(machines, agrees);
  }

  // Crashes, freezes, partitions and fails over machines at random for this many timeouts, and then mends everything.
  void run_chaos(int timeouts) {
    faults = {.lost = 50, .late = 50, .repeated = 50};
    for (int step = 0; step < 4 * timeouts; ++step) {
      for (size_t left = 1 + machines.size() / 25; left > 0; --left) disturb(machines[random.below(machines.size())]);
      run_for(timeout_ms_ / 4);
    }
    faults = {};
    for (Machine& machine : machines) {
      machine.side = 0;
      machine.has_disk = true;
      if (!machine.bus) machine.boot();
    }
    run_for(3 * timeout_ms_);
  }

  Random random;
  int64_t now_ms = 1'800'000'000'000;
  std::deque<Machine> machines;
  Faults faults;
  std::vector<std::string> violations;
  uint64_t messages_sent = 0;
  uint64_t bytes_sent = 0;
  uint64_t votes_sent = 0;

 private:
  static constexpr size_t kFirstPort = 7000;
  static constexpr const char* kIp = "127.0.0.1";

  struct Event {
    bool operator>(const Event& other) const {
      return std::tie(time_ms, number) > std::tie(other.time_ms, other.number);
    }

    int64_t time_ms;
    uint64_t number;
    std::function<void()> action;
  };

  int64_t unix_us() override { return now_ms * 1000; }
  int64_t steady_us() override { return now_ms * 1000; }
  int64_t thread_cpu_us() override { return 0; }

  static void require(std::optional<int64_t> duration_ms) {
    if (!duration_ms) throw std::runtime_error("the simulated Cluster did not form");
  }
  bool happens(uint64_t thousandths) { return random.below(1000) < thousandths; }

  void disturb(Machine& machine) {
    machine.offset = 1 + random.below(3);
    machine.has_disk = true;
    if (!machine.bus) return machine.boot();
    const uint64_t draw = random.below(100);
    if (draw < 15) {
      machine.crash();
    } else if (draw < 25) {
      machine.crash();
      machine.boot();
    } else if (draw < 35) {
      machine.frozen_until_ms = now_ms + static_cast<int64_t>(random.below(3 * static_cast<uint64_t>(timeout_ms_)));
    } else if (draw < 38) {
      for (Machine& each : machines) each.side = happens(300) ? 1 : 0;
    } else if (draw < 48) {
      for (Machine& each : machines) each.side = 0;
    } else if (draw < 52) {
      machine.has_disk = false;
    } else if (draw < 75 && machine.myself().primary != nullptr && machine.frozen_until_ms <= now_ms) {
      machine.bus->failover().begin_manual(happens(500) ? Failover::Mode::kOrderly : Failover::Mode::kForce);
    }
  }

  int64_t timeout_ms_;
  uint64_t last_number_ = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::map<uint64_t, std::map<NodeId, SlotSet>> claims_;  // These are the slots that each node has had in each epoch.
};

}  // namespace sardine::bus
