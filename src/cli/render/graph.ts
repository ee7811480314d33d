import { graphOf } from "../../manifests/load.ts";
import type { Resource } from "../../model/resource.ts";

/** Mermaid reads entities inside a quoted label, which keeps any name as plain text. */
function label(text: string): string {
  return `"${text.replace(/[^\w./-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

/** The dependency graph as a Mermaid flowchart. An arrow points at what must wait; a dotted one is implied. */
export function graphLines(resources: readonly Resource[]): string[] {
  const { nodes, graph } = graphOf(resources);
  const ids = new Map(nodes.map(({ address }, at) => [address, `n${at}`]));
  const edges = nodes.flatMap((node) => {
    const named = new Set(node.dependsOn);
    return graph
      .dependenciesOf(node)
      .map(({ address }) => `  ${ids.get(address)} ${named.has(address) ? "-->" : "-.->"} ${ids.get(node.address)}`);
  });
  return ["flowchart LR", ...nodes.map(({ address }) => `  ${ids.get(address)}[${label(address)}]`), ...edges];
}
