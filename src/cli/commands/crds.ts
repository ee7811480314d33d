import { crdsOf } from "../../operator/crds/crds.ts";
import { loadServed } from "../../operator/crds/load-served.ts";
import { customKindsOf } from "../../stack/input/plugins.ts";
import { yamlOf } from "../import/output.ts";
import { type CrdsOptions, EXIT } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";

export async function printCrds({ serve, json, plugin }: CrdsOptions): Promise<number> {
  const { defined } = await loadServed(await customKindsOf({ plugin }), serve);
  const items = crdsOf(defined);
  if (json) printJson({ apiVersion: "v1", kind: "List", items });
  else printResult(yamlOf(items).trimEnd().split("\n"));
  return EXIT.done;
}
