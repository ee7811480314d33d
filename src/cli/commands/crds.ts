import { describeField } from "../../kinds/descriptions.ts";
import { catalogueWith } from "../../kinds/registry.ts";
import type { JsonObject } from "../../model/json.ts";
import { definitionsOf } from "../../operator/crds/crds.ts";
import { servedOf } from "../../operator/crds/served.ts";
import { customKindsOf } from "../../stack/plugins.ts";
import type { CrdsOptions } from "../crds-command.ts";
import { yamlOf } from "../import/output.ts";
import { EXIT } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";

export async function printDefinitions({ serve, json, plugin }: CrdsOptions): Promise<number> {
  const catalogue = catalogueWith(await customKindsOf({ plugin }));
  const items: JsonObject[] = definitionsOf(servedOf(catalogue, serve).defined, describeField);
  if (json) printJson({ apiVersion: "v1", kind: "List", items });
  else printResult(yamlOf(items).trimEnd().split("\n"));
  return EXIT.done;
}
