#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog.hpp"

namespace ibwarden::monitor {

// The kinds of event that queries count. Other kinds are only listed. A history stores these words.
namespace kinds {
inline constexpr std::string_view link_down = "link-down";
inline constexpr std::string_view link_up = "link-up";
// It was up at both sweeps, but its ports counted it going down.
inline constexpr std::string_view link_bounced = "link-bounced";
// The node at one end started again, which explains one drop.
inline constexpr std::string_view link_restarted = "link-restarted";
inline constexpr std::string_view link_slower = "link-slower";
inline constexpr std::string_view link_faster = "link-faster";
inline constexpr std::string_view link_recabled = "link-recabled";
inline constexpr std::string_view link_new = "link-new";
inline constexpr std::string_view link_moved = "link-moved";
inline constexpr std::string_view watch_started = "watch-started";

inline constexpr std::array of_links = {link_down,      link_up,     link_bounced,
                                        link_restarted, link_slower, link_faster,
                                        link_recabled,  link_new,    link_moved};
}  // namespace kinds

// Something that changed between two sweeps. A link's ends are in the order of its LinkKey.
struct Event {
  std::string kind;
  std::string text;
  std::optional<PortId> port;
  std::optional<PortId> peer;
  std::uint64_t count = 1;
  std::string was;
  std::string now;
};

using Events = std::vector<Event>;

// All that audit's diff finds, apart from links, which a LinkBook follows.
void add_differences(Events& events, Catalog& catalog, const Snapshot& before, const Snapshot& now);

}  // namespace ibwarden::monitor
