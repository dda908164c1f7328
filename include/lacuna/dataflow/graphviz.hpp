// A graph in Graphviz's DOT language.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include <lacuna/dataflow/node.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A quoted label. Graphviz reads backslash escapes and HTML entities even there.
inline std::string dot_label(std::string_view name) {
  std::string out = "label=\"";
  for (const char c : name) {
    if (c == '\n') {
      out += "\\n";
    } else if (c == '&') {
      out += "&amp;";
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return out + '"';
}

/// Names appear only in labels, and nodes go by numbers.
class dot_writer {
 public:
  std::string write(const vertex& root) && {
    for (const auto& member : root.members) declare(*member, "  ");
    for (const auto& member : root.members) connect(*member);
    return "digraph {\n  compound=true;\n  node [shape=box];\n" + out_ + "}\n";
  }

 private:
  // DOT has no edges between clusters, so a nested graph holds a hidden node and its edges stop at the
  // border.
  void declare(const vertex& v, const std::string& indent) {
    const std::size_t id = ids_.emplace(&v, ids_.size()).first->second;
    if (!v.is_graph()) {
      out_ += text(indent, "n", id, " [", dot_label(v.name), "];\n");
      return;
    }
    out_ += text(indent, "subgraph cluster", id, " {\n", indent, "  ", dot_label(v.name), ";\n", indent,
                 "  n", id, " [shape=point, style=invis];\n");
    for (const auto& member : v.members) declare(*member, indent + "  ");
    out_ += indent + "}\n";
  }

  void connect(const vertex& v) {
    for (const auto [from, carries_result] : v.waits_for) {
      if (!ids_.contains(from)) continue;
      out_ += text("  n", ids_[from], " -> n", ids_[&v], carries_result ? " [style=solid" : " [style=dashed");
      if (from->is_graph()) out_ += text(", ltail=cluster", ids_[from]);
      if (v.is_graph()) out_ += text(", lhead=cluster", ids_[&v]);
      out_ += "];\n";
    }
    for (const auto& member : v.members) connect(*member);
  }

  std::unordered_map<const vertex*, std::size_t> ids_;
  std::string out_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
