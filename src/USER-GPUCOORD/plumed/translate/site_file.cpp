#include "plumed/translate/site_file.h"

#include "ops/exported.h"
#include "plumed/translate/source.h"

namespace gpucoord {

ExportedArray ExportedArray::of(Graph graph, HostArray contents)
{
  for (const SiteList *side : std::as_const(graph).sides()) require_distinct(*side);
  const auto host = std::make_shared<HostArray>(std::move(contents));
  const std::int64_t size = site_count(graph.sites_of(graph.last()).list);
  graph.add(Export{host}, {graph.last()});
  return {host, std::move(graph), size};
}

} // namespace gpucoord
