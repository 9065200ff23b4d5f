#pragma once

#include <optional>
#include <vector>

#include "field.hpp"

namespace ibwarden::fleet {

// Which of a rig's adapters each member of the map is.
class Roster {
 public:
  Roster(const Field& field, verify::Rig& rig);

  verify::Rig& rig() const { return rig_; }
  // These two are for members that are present.
  std::size_t place_of(rounds::MemberId member) const { return places_[member].value(); }
  const verify::Party& party(rounds::MemberId member) const {
    return rig_.adapters()[place_of(member)];
  }
  bool is_present(rounds::MemberId member) const {
    return places_[member] && rig_.is_alive(*places_[member]);
  }
  // By member.
  std::vector<bool> absent() const;
  std::vector<verify::Absentee> absentees() const;

  std::optional<unsigned> partition_of(const rounds::Flow& flow) const;

 private:
  void find_in_snapshot(const Site& site);

  const Field& field_;
  verify::Rig& rig_;
  std::vector<std::optional<std::size_t>> places_;
  std::vector<verify::Absentee> changed_;
};

}  // namespace ibwarden::fleet
