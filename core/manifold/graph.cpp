#include "core/manifold/graph.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

/// The graph's edges, both ways.
class Edges {
 public:
  explicit Edges(const SparseRows& graph)
      : graph_(graph), starts_(graph.order() + 2), sources_(graph.columns.size()) {
    for (const Index target : graph.columns) ++starts_[target + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index edge = 0; edge < std::ssize(sources_); ++edge)
      sources_[starts_[graph.columns[edge] + 1]++] = edge / graph.width;
  }

  [[nodiscard]] std::span<const Index> into(Index node) const {
    return std::span(sources_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

  /// Marks and returns the unmarked nodes that `start` leads to, along edges or against them.
  std::vector<Index> flood(Index start, bool along, bool against, std::vector<bool>& marks) const {
    std::vector<Index> found;
    const auto reach = [&](std::span<const Index> nodes) {
      for (const Index node : nodes) {
        if (!marks[node]) found.push_back(node);
        marks[node] = true;
      }
    };
    reach({&start, 1});
    for (std::size_t next = 0; next < found.size(); ++next) {
      const Index node = found[next];
      if (along) reach(std::span(graph_.columns).subspan(node * graph_.width, graph_.width));
      if (against) reach(into(node));
    }
    return found;
  }

 private:
  const SparseRows& graph_;
  std::vector<Index> starts_;
  std::vector<Index> sources_;
};

/// A root is a node that leads to no earlier root. So the last lies in a closed group, and so does
/// each earlier one that does not lead to a later group.
std::vector<std::vector<Index>> closed_groups(const Edges& edges, Index order) {
  std::vector<bool> leads_to_root(order);
  std::vector<Index> roots;
  for (Index node = 0; node < order; ++node) {
    if (!edges.flood(node, false, true, leads_to_root).empty()) roots.push_back(node);
  }
  std::vector<bool> leads_to_group(order);
  std::vector<bool> in_group(order);
  std::vector<std::vector<Index>> groups;
  for (; !roots.empty(); roots.pop_back()) {
    if (!edges.flood(roots.back(), false, true, leads_to_group).empty())
      groups.push_back(edges.flood(roots.back(), true, false, in_group));
  }
  return groups;
}

std::string sizes_text(const std::vector<std::vector<Index>>& groups) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::size_t> sizes(groups.size());
  std::transform(groups.begin(), groups.end(), sizes.begin(),
                 [](const auto& one) { return one.size(); });
  std::sort(sizes.rbegin(), sizes.rend());
  std::string list = text(sizes[0]);
  for (std::size_t i = 1; i < std::min(sizes.size(), kMostListed); ++i)
    list += text(i + 1 < sizes.size() ? ", " : " and ", sizes[i]);
  return list + (sizes.size() > kMostListed ? " and fewer distinct samples" : " distinct samples");
}

}  // namespace

std::vector<Index> closed_group(const SparseRows& graph) {
  const Edges edges(graph);
  auto groups = closed_groups(edges, graph.order());
  if (groups.size() == 1) {
    std::stable_sort(groups[0].begin(), groups[0].end(),
                     [&](Index a, Index b) { return edges.into(a).size() > edges.into(b).size(); });
    return std::move(groups[0]);
  }
  std::vector<bool> marks(graph.order());
  std::vector<std::vector<Index>> pieces;
  for (const std::vector<Index>& group : groups) {
    if (!marks[group[0]]) pieces.push_back(edges.flood(group[0], true, true, marks));
  }
  const std::string found =
      pieces.size() > 1
          ? text("is in ", pieces.size(), " pieces, of ", sizes_text(pieces))
          : text("has ", groups.size(), " pieces with no neighbor outside themselves, of ",
                 sizes_text(groups));
  throw InputError(text("with ", graph.width, " neighbors the graph ", found,
                        ", and each would collapse to a point; take more neighbors, or embed each "
                        "piece by itself"));
}

}  // namespace gpupca::detail
