#include <algorithm>
#include <set>

#include "addresses.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"
#include "layout.hpp"
#include "markup.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

// How a tier's boxes are drawn, so that it takes one line where it can: cables that pass behind
// other boxes cannot be followed. The last two are squares, whose names show when zoomed in.
enum class Density { level, upright, blocks, columns };

Density density_of(const MapRow& row) {
  constexpr std::size_t kMostLevel = 12;
  constexpr std::size_t kMostUpright = 38;
  constexpr std::size_t kMostBlocks = 10;
  if (row.tier == 0 || row.nodes <= kMostLevel) return Density::level;
  if (row.nodes <= kMostUpright) return Density::upright;
  return row.groups.size() <= kMostBlocks ? Density::blocks : Density::columns;
}

bool names_each_box(Density density) {
  return density == Density::level || density == Density::upright;
}

constexpr std::string_view kGoneSign = "&#x2205;";

// The grades that a single port can have, worst first.
constexpr std::array kGradesOfPorts = {Grade::fail,    Grade::inconclusive, Grade::unprovable,
                                       Grade::planned, Grade::untested,     Grade::pass};

// "1 fail, 11 pass"
std::string counts_in_words(const GradeCounts& counts) {
  std::vector<std::string> parts;
  for (const Grade grade : kGradesOfPorts) {
    if (counts.of(grade) == 0) continue;
    parts.push_back(fmt::format("{} {}", counts.of(grade), look_of(grade).words));
  }
  return parts.empty() ? "none to test" : text::join(parts, ", ");
}

std::string tooltip_of(const Box& box, const Atlas& atlas,
                       const std::optional<GradeCounts>& counts) {
  std::string words = atlas.fabric().node(box.node).name();
  if (atlas.is_gone(box.node)) words += ", gone";
  if (box.hosts != 0) words += ", " + text::counted(box.hosts, "adapter");
  if (box.gone_hosts != 0) words += fmt::format(" ({} gone)", box.gone_hosts);
  if (box.bad_hosts != 0) words += fmt::format(" ({} with findings)", box.bad_hosts);
  if (box.worst != Severity::info) words += ": " + to_string(box.worst);
  if (counts) words += "; ports: " + counts_in_words(*counts);
  return markup_escaped(words);
}

void write_box(os::Output& out, const Box& box, Density density, const Atlas& atlas) {
  const bool bad = box.worst != Severity::info;
  const bool gone = atlas.is_gone(box.node);
  std::optional<GradeCounts> counts;
  if (atlas.grades() != nullptr) counts = atlas.grades()->in_box(box.node);
  out.print(R"(<a class="box{}{}" href="#{}" title="{}"{}>)", bad ? " " + to_string(box.worst) : "",
            gone ? " gone" : "", atlas.key_of(box.node), tooltip_of(box, atlas, counts),
            counts ? fmt::format(R"( data-verdict="{}")", look_of(counts->worst()).name) : "");
  if (bad || gone) out.print("<b>{}</b>", gone ? kGoneSign : sign_of(box.worst));
  if (counts) out.print("<i>{}</i>", look_of(counts->worst()).sign);
  out.print("<span>{}{}</span>", markup_escaped(box.label), gone ? " <em>gone</em>" : "");
  if (const unsigned hosts = box.hosts - box.gone_hosts; hosts != 0 && names_each_box(density)) {
    out.print(" <small>{}</small>",
              density == Density::level ? text::counted(hosts, "adapter") : std::to_string(hosts));
  }
  out.write("</a>\n");
}

// Nodes that are gone are also listed in text, since one square among hundreds is easily missed.
void write_gone_nodes(os::Output& out, const Atlas& atlas, bool saw_all) {
  constexpr std::size_t kMostNamed = 12;
  std::vector<std::string> switches;
  std::set<std::string> hosts;
  std::size_t adapters = 0;
  for (const NodeId id : atlas.fabric().ids()) {
    if (!atlas.is_gone(id)) continue;
    const Node& node = atlas.fabric().node(id);
    if (node.is_switch()) {
      switches.push_back(link_to(atlas.key_of(id), markup_escaped(host_name(node))));
      continue;
    }
    ++adapters;
    const std::string host = own_host_of(node);
    hosts.insert(host.empty() ? link_to(atlas.key_of(id), to_string(node.guid))
                              : link_to(host_address(host), markup_escaped(host)));
  }
  const auto write_some = [&](const std::string& how_many, std::vector<std::string> links) {
    if (links.empty()) return;
    if (links.size() > kMostNamed + 1) {
      links[kMostNamed] = text::with_commas(links.size() - kMostNamed) + " more";
      links.resize(kMostNamed + 1);
    }
    out.print("<p class=\"gone-nodes\"><b>{} {}</b> {}</p>\n", kGoneSign, how_many,
              text::listed(links));
  };
  const std::string gone = saw_all ? " gone" : " gone or not answering";
  write_some(text::counted(switches.size(), "switch") + gone + ":", switches);
  write_some(text::counted(adapters, "adapter") + gone + ", of", {hosts.begin(), hosts.end()});
}

// The caption that counts the hosts without a box goes under the row, where no cable crosses it.
void write_hosts_caption(os::Output& out, const MapRow& row, const Atlas& atlas) {
  const std::size_t shown = row.groups.empty() ? 0 : row.groups.front().size();
  if (shown == row.nodes) return;
  const auto bad = std::ranges::count_if(atlas.fabric().ids(), [&](NodeId id) {
    const Node& node = atlas.fabric().node(id);
    return !node.is_switch() && !node.is_aggregation_node() && atlas.worst_at(id) != Severity::info;
  });
  const auto is_bad = [](const Box& box) { return box.worst != Severity::info; };
  const auto bad_and_shown = shown == 0 ? 0 : std::ranges::count_if(row.groups.front(), is_bad);
  const std::size_t folded = row.nodes - shown;
  out.print("<p class=\"folded\">{}{} folded into {}{}.</p>\n",
            text::counted(folded, shown == 0 ? "adapter" : "other adapter"),
            folded == 1 ? " is" : " are", folded == 1 ? "its switch" : "their switches",
            bad > bad_and_shown
                ? fmt::format(", {} of them with findings", text::with_commas(bad - bad_and_shown))
                : "");
}

// "30", or "30, and 1 gone".
std::string switches_in(const MapRow& row, const Atlas& atlas) {
  std::size_t gone = 0;
  for (const Group& group : row.groups) {
    gone += std::ranges::count_if(group, [&](const Box& box) { return atlas.is_gone(box.node); });
  }
  const std::string there = text::with_commas(row.nodes - gone);
  return gone == 0 ? there : fmt::format("{}, and {} gone", there, text::with_commas(gone));
}

void write_map_row(os::Output& out, const MapRow& row, const Atlas& atlas) {
  constexpr std::array kClasses = {"level", "upright", "dense blocks", "dense columns"};
  const Density density = density_of(row);
  out.print("<div class=\"tier {}\">\n<p><b>{}</b> {}</p>\n<div class=\"groups\">\n",
            kClasses.at(number(density)), tier_name(row.tier),
            row.tier == 0 ? "" : switches_in(row, atlas));
  for (const Group& group : row.groups) {
    out.print("<div class=\"group\" style=\"--boxes:{}\">\n", group.size());
    for (const Box& box : group) write_box(out, box, density, atlas);
    if (!names_each_box(density)) {
      out.print("<p><span>{}{}</span></p>\n", markup_escaped(group.front().label),
                group.size() == 1 ? "" : " +" + text::with_commas(group.size() - 1));
    }
    out.write("</div>\n");
  }
  out.write("</div>\n</div>\n");
}

void write_legend_entry(os::Output& out, Grade grade, std::string_view words) {
  out.print(R"(<span data-verdict="{}"><b>{}</b> {}<svg aria-hidden="true">)"
            R"(<line x2="100%" y1="50%" y2="50%"/></svg></span>)"
            "\n",
            look_of(grade).name, look_of(grade).sign, words);
}

void write_verdicts_legend(os::Output& out, const PortGrades& grades) {
  out.write("<p class=\"legend\" id=\"verdicts\"><span>Output ports:</span>\n");
  for (const Grade grade : kGradesOfPorts) {
    const std::string count = text::with_commas(grades.totals().of(grade));
    write_legend_entry(out, grade, fmt::format("{} {}", count, look_of(grade).words));
  }
  write_legend_entry(out, Grade::partial, "some pass, others not tested");
  out.write(
      "</p>\n<p class=\"legend\">A box or a line shows the worst verdict among its ports. A "
      "switch's box includes the ports of its adapters.");
  if (grades.unplaced() != 0) {
    out.print(
        " The map has no place for {}: the port is not in this fabric, or its GUID is repeated.",
        text::counted(grades.unplaced(), "verdict"));
  }
  out.write("</p>\n");
}

}  // namespace

// Scripts fill in what is marked data-kept, and a live page leaves that alone when it is renewed.
void write_map(os::Output& out, const Atlas& atlas, bool saw_all) {
  out.write("<section id=\"fabric\">\n<h2>Fabric</h2>\n");
  write_gone_nodes(out, atlas, saw_all);
  out.write(R"(<div id="tools" data-kept hidden>
<input id="search" type="search" autocomplete="off" spellcheck="false"
 aria-label="Find a node, a host or a port" placeholder="Find a name, host list, GUID, LID or port">
<span id="zoom"><button id="zoom-in" aria-label="Zoom in">+</button>
<button id="zoom-out" aria-label="Zoom out">&minus;</button>
<button id="zoom-fit">Whole map</button></span>
<div id="matches" aria-live="polite"></div>
</div>
<div id="map" tabindex="0" role="group" aria-label="Map">
<svg id="behind" class="behind" aria-hidden="true" data-kept></svg>
<div id="plane">
)");
  for (const MapRow& row : lay_out(atlas)) {
    if (!row.groups.empty()) write_map_row(out, row, atlas);
    if (row.tier == 0) write_hosts_caption(out, row, atlas);
  }
  out.write(R"(</div>
<svg id="front" data-kept></svg>
<div id="callout" data-kept hidden></div>
</div>
)");
  if (atlas.grades() != nullptr) write_verdicts_legend(out, *atlas.grades());
  out.print(R"(<p class="legend"><span class="error"><b>{}</b> error<i></i></span>
<span class="warning"><b>{}</b> warning<i></i></span>
<span class="missing"><b>{}</b> a node that is gone, or a missing cable<i></i></span>
<span id="map-hint" data-kept>Cables, search and ports need scripts: open this page in a browser.</span></p>
<div id="inspector" tabindex="-1" data-kept hidden></div>
</section>
)",
            sign_of(Severity::error), sign_of(Severity::warning), kGoneSign);
}

}  // namespace ibwarden::report
