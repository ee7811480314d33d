import { loadCatalogue } from "../../kinds/catalogue/on-demand.ts";
import { crdsOf } from "../../operator/crds/crds.ts";
import { isServed, servedOf } from "../../operator/crds/served.ts";
import { customKindsOf } from "../../stack/plugins.ts";
import { yamlOf } from "../import/output.ts";
import { type CrdsOptions, EXIT } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";

export async function printCrds({ serve, json, plugin }: CrdsOptions): Promise<number> {
  const catalogue = await loadCatalogue(await customKindsOf({ plugin }), (names) => isServed(names, serve));
  const items = crdsOf(servedOf(catalogue, serve).defined);
  if (json) printJson({ apiVersion: "v1", kind: "List", items });
  else printResult(yamlOf(items).trimEnd().split("\n"));
  return EXIT.done;
}
