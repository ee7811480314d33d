// Where a function takes part, no resource can be rendered again by itself. So a cycle of patches is broken in the
// rendering, and the value is added by a later round.

import { Graph } from "../../model/graph.ts";
import type { Rendering } from "../render/claim-renderer.ts";
import { usesIn } from "./inputs.ts";

/** For each cycle of values that are not known, the id of one resource whose outputs the others can do without for now. */
export function sourcesToSkip({ resources }: Rendering): string[] {
  const nodes = [...resources].map(([address, { object }]) => {
    const uses = usesIn(object).filter(({ path }) => path[1] !== "uid");
    return { address, scope: "", links: { provides: [] }, dependsOn: uses.map(({ from }) => from), uses };
  });
  return [...new Graph(nodes).cycles()].flatMap((cycle) => {
    const isOptional = (source: string, at: number): boolean =>
      cycle[at]?.uses.every(({ from, isRequired }) => from !== source || !isRequired) ?? false;
    const sources = cycle.slice(1).map(({ address }) => address);
    return sources.find(isOptional) ?? [];
  });
}
