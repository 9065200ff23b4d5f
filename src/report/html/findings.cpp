#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "markup.hpp"
#include "sections.hpp"
#include "spots.hpp"

namespace ibwarden::report {
namespace {

constexpr std::size_t kPlacesInView = 5;
// Unless every place is asked for. The map and the search always have them all.
constexpr std::size_t kMostFindingsOnPage = 300;
constexpr std::size_t kMostFoldedOfOneFinding = 200;
constexpr std::size_t kMostFoldedOnPage = 1500;

// A file's line, a cable, or some ports of one node.
struct PlaceItem {
  Spot spot;
  std::vector<unsigned> ports;
};

bool is_lone_port(const Spot& spot) {
  return spot.near_end != nullptr && spot.near_end->port && spot.far_end == nullptr;
}

std::vector<PlaceItem> items_of(const Places& places) {
  std::vector<PlaceItem> items;
  for (const Spot& spot : spots_of(places)) {
    const auto continues = [&](const PortPlace& before) {
      const PortPlace& now = *spot.near_end;
      return before.guid == now.guid && before.node == now.node && before.note == now.note;
    };
    if (!is_lone_port(spot) || items.empty() || !is_lone_port(items.back().spot) ||
        !continues(*items.back().spot.near_end)) {
      items.push_back({spot});
    }
    if (is_lone_port(spot)) items.back().ports.push_back(number(*spot.near_end->port));
  }
  return items;
}

std::string end_markup(const PortPlace& place, const std::vector<unsigned>& ports,
                       const Atlas* atlas) {
  const bool several = ports.size() > 1;
  std::string shown =
      markup_escaped(several ? place.node + " ports " + text::ranges(ports) : name_of(place));
  if (const auto found = atlas != nullptr ? atlas->find(place) : std::nullopt) {
    const bool whole = several || found->port == kManagementPort;
    shown = fmt::format(R"(<a href="#{}{}">{}</a>)", atlas->key_of(found->node),
                        whole ? "" : "/" + to_string(found->port), shown);
  }
  const std::string guid = to_string(place.guid);
  if (place.guid == Guid{} || place.node == guid) return shown;
  return fmt::format(R"({} <span class="guid">{}</span>)", shown, guid);
}

std::string item_markup(const PlaceItem& item, const Atlas* atlas) {
  const auto& [file, near_end, far_end] = item.spot;
  if (file != nullptr) return fmt::format("<code>{}</code>", markup_escaped(to_string(*file)));
  std::string shown = end_markup(*near_end, item.ports, atlas);
  if (far_end != nullptr) shown += " &harr; " + end_markup(*far_end, {}, atlas);
  if (near_end->note.empty()) return shown;
  return fmt::format(R"({} <span class="note">{}</span>)", shown, markup_escaped(near_end->note));
}

}  // namespace

std::string_view sign_of(Severity severity) {
  constexpr std::array kSigns = {"&bull;", "&#x25b2;", "&#x2715;"};
  return kSigns.at(number(severity));
}

void FindingWriter::write(std::span<const Finding* const> findings, std::size_t first_number,
                          std::size_t open) {
  const std::size_t shown =
      options_.every_place ? findings.size() : std::min(findings.size(), kMostFindingsOnPage);
  const bool folds = findings.size() > open + 1;
  for (std::size_t i = 0; i < shown; ++i) {
    if (folds && i == open) {
      out_.print("<details class=\"more\"><summary>{} more</summary>\n",
                 text::with_commas(findings.size() - open));
    }
    write_one(*findings[i], first_number + i);
  }
  if (shown < findings.size()) {
    out_.print("<p>and {} more; <code>--all</code> lists them</p>\n",
               text::with_commas(findings.size() - shown));
  }
  if (folds) out_.write("</details>\n");
}

void FindingWriter::write_one(const Finding& finding, std::size_t number) {
  out_.print(
      "<article class=\"finding {0}\" id=\"finding-{1}\">\n"
      "<h3><span class=\"badge\">{2} {0}</span> <code>{3}</code></h3>\n"
      "<p class=\"message\">{4}</p>\n",
      to_string(finding.severity), number, sign_of(finding.severity), markup_escaped(finding.rule),
      markup_escaped(finding.message));
  write_places(finding.where);
  if (!finding.fix.empty()) out_.print("<p><b>Next:</b> {}</p>\n", markup_escaped(finding.fix));
  const auto rule = std::ranges::find(options_.rules, finding.rule, &Rule::name);
  if (rule != options_.rules.end()) {
    out_.print("<details class=\"meaning\"><summary>What it means</summary><p>{}</p></details>\n",
               markup_escaped(rule->meaning));
  }
  out_.write("</article>\n");
}

void FindingWriter::write_places(const Places& places) {
  const std::vector<PlaceItem> items = items_of(places);
  const auto write_list = [&](std::size_t from, std::size_t count) {
    if (count == 0) return;
    out_.write("<ul class=\"places\">\n");
    for (const PlaceItem& item : std::span(items).subspan(from, count)) {
      out_.print("<li>{}</li>\n", item_markup(item, atlas_));
    }
    out_.write("</ul>\n");
  };
  if (items.size() <= kPlacesInView + 1) return write_list(0, items.size());
  write_list(0, kPlacesInView);
  const std::size_t rest = items.size() - kPlacesInView;
  const std::size_t folded =
      options_.every_place
          ? rest
          : std::min({rest, kMostFoldedOfOneFinding, kMostFoldedOnPage - folded_places_});
  folded_places_ += folded;
  out_.print("<details><summary>{} more</summary>\n", text::with_commas(rest));
  write_list(kPlacesInView, folded);
  if (folded < rest) {
    out_.print("<p>and {} more; <code>--all</code> lists them</p>\n",
               text::with_commas(rest - folded));
  }
  out_.write("</details>\n");
}

}  // namespace ibwarden::report
