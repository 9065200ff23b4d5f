#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "record.hpp"

namespace ibwarden::lab {

// A subnet management packet, whole.
using Smp = std::span<std::uint8_t, 256>;

// What ibsim's ports lack: GUIDs of their own, rates above HDR, any number of lanes and table
// entries, and a memory for most of PortInfo. It only stores: each setting comes from a manager.
class TwinPorts {
 public:
  using Place = std::uint32_t;  // the index of a record

  // The records must outlive it.
  explicit TwinPorts(std::span<const PortRecord> records);

  // Where ibsim attaches a client of this node.
  std::optional<Place> attachment(std::uint64_t node_guid) const;
  const PortRecord& record(Place place) const { return records_[place]; }

  // Notes a request, and takes out of it what ibsim would refuse or misread.
  void take_request(Place client, std::uint16_t destination_lid, Smp request);
  // Amends the reply to the last request, and leaves any other packet alone.
  void amend_reply(Smp reply);

 private:
  struct State {
    Overlay settings;
    Place peer = 0;
    std::uint32_t erasures = 0;
    bool retrained = false;             // so ibsim's rate is the true one
    std::bitset<256> erased_maps;       // by input port
    std::map<unsigned, SmpData> lanes;  // arbitration, by block
    std::map<unsigned, SmpData> keys;   // P_Keys, by block
  };

  std::optional<Place> port_of(Place sibling, unsigned number) const;
  std::optional<Place> asked_port(unsigned number) const;
  void find_target(Place client, std::uint16_t destination_lid);
  State& state(Place place);
  void give_lids(Place place, unsigned lid, unsigned lmc);
  void keep_rate(Place place, Smp request);
  void node_info(Smp reply);
  void port_info(Smp reply);
  void sl_to_vl(Smp reply);
  void arbitration(Smp reply);
  void partition_keys(Smp reply);
  void answer_from(std::map<unsigned, SmpData>& blocks, unsigned block, unsigned entries,
                   Smp reply) const;
  bool is_set() const;

  std::span<const PortRecord> records_;
  std::vector<State> states_;
  std::unordered_map<std::uint64_t, Place> nodes_;
  std::vector<std::optional<Place>> by_lid_;
  std::array<std::uint8_t, Smp::extent> request_{};
  std::optional<Place> target_;
  std::optional<Place> last_exit_;  // of a directed route
};

}  // namespace ibwarden::lab
