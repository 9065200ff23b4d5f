// A whole sweep of a small fake subnet, and the questions for its SA, whose replies the input
// damages.
#include "ibwarden/audit/audit.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/sweep/managers.hpp"
#include "ibwarden/sweep/multicast.hpp"
#include "ibwarden/sweep/paths.hpp"
#include "support/builder.hpp"
#include "support/fake_hardware.hpp"
#include "support/programmed.hpp"
#include "target.hpp"

namespace ibwarden::fuzz {
namespace {

// Every path is on SL0, and the first multicast LID has a group that every port has joined.
std::optional<unsigned> answer_as_administrator(PortRef, unsigned attribute,
                                                std::span<std::uint8_t> record) {
  constexpr unsigned kNoRecords = 0x300;
  if (attribute == 0x35) std::ranges::copy(std::array{0x85, 0x90, 0x92}, record.begin() + 54);
  if (attribute != 0x38) return 0;
  if (record[37] != 0) return kNoRecords;
  std::ranges::copy(std::array{0xff, 0x12, 0x40, 0x1b}, record.begin());
  record[36] = 0xc0;
  return 0;
}

// Each four bytes of the input are one change: to which reply, how, at which offset, to what.
class DamagedSubnet final : public mad::Transport {
 public:
  DamagedSubnet(Snapshot truth, std::string_view changes)
      : subnet_(std::move(truth)), changes_(changes) {
    // The two ends of a cable, in the two layouts that modules have.
    const Link link = subnet_.truth.fabric.links().front();
    hardware_.modules[link.a].number_at(0, 0, 1, 0x11).number_at(0, 220, 1, 0x0c);
    hardware_.modules[link.b].number_at(0, 0, 1, 0x19).number_at(1, 160, 1, 0x07);
    subnet_.administrator = answer_as_administrator;
  }

  const mad::LocalPort& local_port() const override { return subnet_.local_port(); }
  os::Clock::time_point now() const override { return subnet_.now(); }
  void send(const mad::Packet& packet, std::chrono::milliseconds timeout) override {
    require(subnet_.requests < 200'000, "a sweep ends");
    subnet_.send(packet, timeout);
  }

  std::optional<mad::Packet> receive(os::Clock::time_point until) override {
    auto reply = subnet_.receive(until);
    if (!reply) return reply;
    ++replies_;
    for (std::size_t i = 0; i + 4 <= changes_.size(); i += 4) {
      change(*reply, byte(i), byte(i + 1), byte(i + 2), byte(i + 3));
    }
    return reply;
  }

 private:
  static constexpr std::size_t kAttributeOffset = 17;  // of the id's low byte

  std::uint8_t byte(std::size_t index) const { return static_cast<std::uint8_t>(changes_[index]); }

  // `which` is a reply's number, or with the lowest bit of `how`, an attribute.
  void change(mad::Packet& reply, std::uint8_t which, std::uint8_t how, std::uint8_t offset,
              std::uint8_t value) const {
    if (which != ((how & 1U) != 0 ? reply.bytes[kAttributeOffset] : replies_)) return;
    if (how >= 0xf0) {
      reply.length = offset;
    } else {
      reply.bytes.at(offset) = value;
    }
  }

  testing::FakeSubnet subnet_;
  testing::FakeHardware hardware_{subnet_};
  std::string_view changes_;
  unsigned replies_ = 0;
};

Snapshot small_subnet() {
  Snapshot truth = testing::fat_tree(2).snapshot;
  testing::program_fabric(truth, qos::opensm::parse_options("", "qos TRUE\n"));
  truth.forwarding.emplace();
  for (const NodeId id : truth.fabric.ids()) {
    Node& node = truth.fabric.node(id);
    truth.firmware[id] = {"20.39.1002", "BOARD", 100};
    if (!node.is_switch()) continue;
    node.switch_settings->highest_forwarded_lid = Lid{7};
    (*truth.forwarding)[id] = ForwardingTable(8, PortNumber{1});
  }
  return truth;
}

void sweep_damaged(const std::string& input) {
  static const Snapshot truth = small_subnet();
  DamagedSubnet subnet(truth, std::string_view(input).substr(0, 256));
  const auto first_cable = [](const Snapshot& so_far) {
    const std::vector<Link> links = so_far.fabric.links();
    return links.empty() ? std::vector<PortRef>() : std::vector{links[0].a, links[0].b};
  };
  const Snapshot found = sweep::sweep(subnet, {.counters = true,
                                               .forwarding = true,
                                               .managers = true,
                                               .partitions = true,
                                               .qos = sweep::QosDepth::diagonal,
                                               .fec_counters = true,
                                               .lane_counters = true,
                                               .firmware = true,
                                               .choose_cables = first_cable});
  render(audit::audit(found, {.routes = true}), &found);
}

void ask_damaged(const std::string& input) {
  static const qos::Policy policy = qos::parse_policy(
      "p", "classes: [{name: a, sl: 0, share: 50%}, {name: b, sl: 1, share: 50%, match: [nfs]}]");
  static const Snapshot truth = small_subnet();
  DamagedSubnet subnet(truth, std::string_view(input).substr(0, 256));
  const sweep::Connection connection{subnet};
  Snapshot seen = truth;
  const auto intent = input.size() % 2 == 0 ? qos::drift::intent_of(policy, std::nullopt, seen)
                                            : qos::drift::intent_of(policy, qos::draft(policy, {}));
  std::vector<PathQuery> queries = qos::drift::path_queries(intent, seen);
  queries.resize(std::min<std::size_t>(queries.size(), 24));
  sweep::ask_paths(subnet, {}, queries, seen);
  require(seen.paths.value().size() == queries.size() || !seen.complete(),
          "a query has an answer or a gap");
  sweep::ask_whether_qos_is_on(connection, seen);
  const std::vector<sweep::GroupMembers> groups = sweep::read_groups(connection, seen);
  sweep::read_groups_again(connection, groups, seen);
  render(qos::drift::check(intent, seen));
}

Seeds administrator_seeds() {
  return {{'\x35', 1, 109, 1}, {'\x35', 1, 4, 3, 0}, {'\x38', 1, 92, 1}, {'\x01', 1, 63, 0}};
}

Seeds damage_seeds() {
  Seeds seeds;
  for (const char attribute :
       {'\x01', '\x10', '\x11', '\x12', '\x15', '\x17', '\x18', '\x19', '\x1d', '\x20', '\x60'}) {
    seeds.push_back({attribute, 1, 70, 1});
  }
  seeds.push_back({5, 0, 4, 1});
  return seeds;
}

}  // namespace

std::vector<Target> mad_targets() {
  return {{"mad", sweep_damaged, damage_seeds}, {"sa", ask_damaged, administrator_seeds}};
}

}  // namespace ibwarden::fuzz
