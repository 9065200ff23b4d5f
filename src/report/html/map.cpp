#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "layout.hpp"
#include "markup.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

// How a tier's boxes are drawn, so that each tier fits a line or a few.
enum class Density { level, upright, dense };

Density density_of(const MapRow& row) {
  constexpr std::size_t kLettersInLine = 140;
  constexpr std::size_t kMostUpright = 40;
  std::size_t letters = 0;
  for (const Group& group : row.groups) {
    for (const Box& box : group) letters += std::max<std::size_t>(box.label.size(), 8) + 4;
  }
  if (row.tier == 0 || letters <= kLettersInLine) return Density::level;
  return row.nodes <= kMostUpright ? Density::upright : Density::dense;
}

std::string tooltip_of(const Box& box, const Fabric& fabric) {
  std::string words = fabric.node(box.node).name();
  if (box.hosts != 0) words += ", " + text::counted(box.hosts, "adapter");
  if (box.bad_hosts != 0) words += fmt::format(" ({} with findings)", box.bad_hosts);
  if (box.worst != Severity::info) words += ": " + to_string(box.worst);
  return markup_escaped(words);
}

void write_box(os::Output& out, const Box& box, Density density, const Atlas& atlas) {
  const bool bad = box.worst != Severity::info;
  out.print(R"(<a class="box{}" href="#{}" title="{}">)", bad ? " " + to_string(box.worst) : "",
            atlas.key_of(box.node), tooltip_of(box, atlas.fabric()));
  if (bad) out.print("<b>{}</b>", sign_of(box.worst));
  if (density != Density::dense) {
    out.print("<span>{}</span>", markup_escaped(box.label));
    if (box.hosts != 0) {
      out.print(" <small>{}</small>", density == Density::level
                                          ? text::counted(box.hosts, "adapter")
                                          : std::to_string(box.hosts));
    }
  }
  out.write("</a>\n");
}

std::string caption_of(const MapRow& row, const Atlas& atlas) {
  if (row.tier != 0) {
    return fmt::format("<b>{}</b> {}", tier_name(row.tier), text::counted(row.nodes, "switch"));
  }
  const std::size_t shown = row.groups.empty() ? 0 : row.groups.front().size();
  const std::string hosts = "<b>hosts</b> " + text::counted(row.nodes, "adapter");
  if (shown == row.nodes) return hosts;
  if (shown == 0) return hosts + ", folded into their switches";
  const auto bad = std::ranges::count_if(atlas.fabric().ids(), [&](NodeId id) {
    const Node& node = atlas.fabric().node(id);
    return !node.is_switch() && !node.is_aggregation_node() && atlas.worst_at(id) != Severity::info;
  });
  return fmt::format("{}, {} with findings; all but {} are folded into their switches", hosts,
                     text::with_commas(bad), shown);
}

void write_map_row(os::Output& out, const MapRow& row, const Atlas& atlas) {
  const Density density = density_of(row);
  constexpr std::array kClasses = {"level", "upright", "dense"};
  out.print("<div class=\"tier {}\">\n<p>{}</p>\n<div class=\"groups\">\n",
            row.groups.empty() ? "folded" : kClasses.at(number(density)), caption_of(row, atlas));
  for (const Group& group : row.groups) {
    out.print("<div class=\"group\" style=\"flex-grow:{}\">\n", group.size());
    for (const Box& box : group) write_box(out, box, density, atlas);
    if (density == Density::dense) {
      out.print("<p>{} <span>and {} more</span></p>\n", markup_escaped(group.front().label),
                text::with_commas(group.size() - 1));
    }
    out.write("</div>\n");
  }
  out.write("</div>\n</div>\n");
}

}  // namespace

void write_map(os::Output& out, const Atlas& atlas) {
  out.write(R"(<section id="fabric">
<h2>Fabric</h2>
<div class="scripted" role="search" hidden>
<input id="search" type="search" autocomplete="off" spellcheck="false"
 aria-label="Find a node or a port" placeholder="Find a name, GUID, LID or name/port">
<div id="matches" aria-live="polite"></div>
</div>
<div id="map">
)");
  for (const MapRow& row : lay_out(atlas)) write_map_row(out, row, atlas);
  out.print(R"(</div>
<p class="legend"><span class="error"><b>{}</b> error<i></i></span>
<span class="warning"><b>{}</b> warning<i></i></span>
<span id="map-hint">Cables, search and ports need scripts: open this page in a browser.</span></p>
<div id="inspector" tabindex="-1" hidden></div>
</section>
)",
            sign_of(Severity::error), sign_of(Severity::warning));
}

}  // namespace ibwarden::report
